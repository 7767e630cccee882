// Logs: gzip upstream is down
// Logs: br upstream is down
// Logs: busy
for (const path of ["gzip", "br"]) console.log((await (await fetch(`${process.env.API}/${path}`)).text()).length);

const { body } = await fetch(`${process.env.API}/endless`);
const reader = body.getReader({ mode: "byob" });
console.log((await reader.read(new Uint8Array(16))).value);
await reader.cancel();
