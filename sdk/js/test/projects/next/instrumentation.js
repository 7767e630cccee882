export async function register() {
  if (process.env.NEXT_RUNTIME !== "nodejs" || !process.env.CONNECT_SERVER) return;
  const { connect, observe } = await import("appduct");
  observe();
  await connect({ alias: "api" });
}
