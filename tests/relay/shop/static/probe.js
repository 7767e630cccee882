// Reports what a page can see of its surroundings.
const rejection = new Promise((resolve) => addEventListener("unhandledrejection", resolve));
fetch("/checkout", { signal: AbortSignal.abort() });
const seen = {
  rejection: (await rejection).reason.name,
  hasSdk: "__APPDUCT__" in window,
  leaked: typeof IS_DEVELOPMENT !== "undefined" || typeof APPDUCT_RELAY !== "undefined",
};
fetch("/report", { method: "POST", body: JSON.stringify(seen) });
