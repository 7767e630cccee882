// It listens for the first rejection, and is ended by the second.
// Ends: 1
// Logs: Error: first
// Logs: Error: second
process.once("unhandledRejection", (error) => {
  console.log("heard", error.message.length);
  setImmediate(() => Promise.reject(new Error("second")));
});
Promise.reject(new Error("first"));
