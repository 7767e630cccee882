// Its report has a stack that goes through process.emit.
// Ends: 1
// Logs: RangeError: no stock
process.on("exit", (code) => console.log("exit", code));
process.on("order", () => {
  throw new RangeError("no stock");
});
setImmediate(() => process.emit("order"));
