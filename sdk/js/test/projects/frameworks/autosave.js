export function startAutosave() {
  const flush = () => fetch("/saved", { method: "POST" });
  console.log("autosave is on");
  flush();
  return flush;
}
