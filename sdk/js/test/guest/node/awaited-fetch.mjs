// Its report has the frames of the functions that awaited.
// Ends: 1
// Logs: /cut failed
async function loadOrders() {
  try {
    await fetch(`${process.env.API}/cut`);
  } catch (error) {
    // The cause names a port, which is new each time.
    delete error.cause;
    throw error;
  }
}
await loadOrders();
