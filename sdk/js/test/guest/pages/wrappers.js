// The app wraps fetch and looks at history, as monitoring libraries and routers do.
// Logs: Went to /cart
// Logs: declined, caused by [Getter]
const seen = [];
const unwrapped = fetch;
window.fetch = (...args) => (seen.push(args[0]), unwrapped(...args));

history.pushState({ step: 1 }, "", "/cart");
console.log(Object.keys(history), history.state.step, Object.keys(Error));
console.warn("low stock");
console.error(Object.defineProperty(new Error("declined"), "cause", { get: () => seen.push("cause") }));
setTimeout(() => {
  console.log(seen.join());
  console.log("done");
}, 200);
