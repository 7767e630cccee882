// The app sends and reads bodies in every way, while their starts are being recorded.
// Logs: /stream 200
// Logs: /large 200
const { API } = globalThis;
const post = async (body, init) => (await fetch(`${API}/echo`, { method: "POST", body, ...init })).text();
const bytes = new TextEncoder().encode("blåbær");

for (const body of ["text", new URLSearchParams({ a: "1" }), new Blob(["blob"]), bytes]) console.log(await post(body));
console.log(await post("once", { headers: new Map([["Accept", "text/x-once"]]).entries() }));
const request = new Request(`${API}/echo`, { method: "POST", body: "x".repeat(200_000) });
console.log((await (await fetch(request)).text()).length, request.bodyUsed);

const large = await fetch(`${API}/large`);
const { body } = large;
console.log(large.bodyUsed, body.locked, (await large.json()).length, large.bodyUsed, Object.keys(large));
console.log(await large.text().catch((error) => error.name));

for (const text of ['\ufeff{"a":[1]}', "null", "<html>", ""]) {
  const response = await fetch(`${API}/echo`, { method: "POST", body: text });
  console.log(await response.json().then(JSON.stringify, String), await response.json().catch(String));
}
const { json } = Response.prototype;
Response.prototype.json = async function () {
  return `wrapped ${(await json.call(this)).length}`;
};
console.log(await (await fetch(`${API}/large`)).json());
Response.prototype.json = json;
const small = await fetch(`${API}/ok`);
console.log(small.body.locked, (await small.body.getReader().read()).value.length, await small.json().catch(String));

// The server must see a stream end as soon as the app cancels it.
const reader = (await fetch(`${API}/stream`)).body.getReader();
console.log((await reader.read()).value.length);
await reader.cancel();
console.log(await (await fetch(`${API}/streams`)).text());

for (const path of ["/stream", "/ok"]) {
  const controller = new AbortController();
  const response = await fetch(API + path, { signal: controller.signal });
  const reading = path === "/stream" && response.text();
  controller.abort();
  console.log(await (reading || response.text()).catch((error) => error.name));
}

for (const responseType of ["text", "json", "blob", "arraybuffer"]) {
  const xhr = Object.assign(new XMLHttpRequest(), { responseType });
  xhr.open("POST", `${API}/echo`);
  xhr.setRequestHeader("Accept", "text/x-xhr");
  xhr.send('{"a":1}');
  await new Promise((resolve) => (xhr.onloadend = resolve));
  console.log(String(xhr.response), xhr.response.size ?? xhr.response.byteLength, Object.keys(xhr));
}
console.log(Object.keys(sessionStorage).includes("appduct:mocks"), Response.prototype.json.name);
console.log("done");
