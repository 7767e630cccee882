// Ends: 1
// Logs: TypeError: fetch failed
process.on("uncaughtException", (error, origin) => {
  console.error(origin, error.message, error.cause.code);
  process.exit(1);
});
fetch(`${process.env.API}/cut`);
