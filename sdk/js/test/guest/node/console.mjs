// Logs: cart {"items": 1, "total": [Getter]}
// Logs: Error: declined, caused by [Getter]
// Logs: { sku: 'A1', password: '[redacted]' }
// Logs: Trace: here
let reads = 0;
const counted = { enumerable: true, get: () => ++reads };
const cart = Object.defineProperty({ items: 1 }, "total", counted);
console.log("cart", cart);
cart.items = 2;

console.log(Object.defineProperty(new Error("declined"), "cause", counted));
const everyTrap = new Proxy({}, { get: () => void reads++ });
console.warn(new Proxy({ sku: "A1", password: "hunter2!" }, everyTrap));
console.table([{ sku: "A1" }]);
console.assert(false, "empty");
setImmediate(() => {
  console.trace("here");
  console.log(reads, console.log.name, fetch.length);
});
