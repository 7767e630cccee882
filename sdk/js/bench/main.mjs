// Times the JavaScript SDK and the relay, checks each result, and prints Markdown. `make bench` runs it.
// Usage: node main.mjs STATE_DIR PACKAGE_DIR [--tiny], with a daemon running in the first and the package built in the second.
import { deepEqual, equal, ok } from "node:assert/strict";
import { once } from "node:events";
import { get } from "node:http";
import { Stage } from "./stage.mjs";

const [stateDir, installed, flag] = process.argv.slice(2);
/** With --tiny it only shows that it works. */
const effort = (usual) => (flag === "--tiny" ? 1 : usual);
const stage = new Stage();

/** Each is about 100 bytes of JSON. */
const rowsOf = (count) =>
  Array.from({ length: count }, (_, id) => ({ id, sku: `tea-${id}`, price: 4.5, note: "x".repeat(50) }));
const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];
const shown = (ms) => (Math.abs(ms) < 1 ? `${+(ms * 1000).toPrecision(2)} µs` : `${+ms.toPrecision(3)} ms`);
const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);

function table(caption, ...titles) {
  console.log(`\n${caption}\n`);
  row(...titles);
  row(...titles.map(() => "---"));
}

/** The median of each figure that `measure` gives, after a round to warm up. */
async function medians(rounds, measure) {
  await measure();
  const figures = [];
  for (let round = 0; round < effort(rounds); round++) figures.push(await measure());
  return figures[0].map((_, index) => median(figures.map((each) => each[index])));
}

async function elapsed(action) {
  const start = performance.now();
  const result = await action();
  return [performance.now() - start, result];
}

async function posting(host) {
  const app = await stage.app(host);
  let posted = 0;
  for (const count of [effort(1000), 10 * effort(1000)]) {
    const figures = await medians(15, async () => {
      // An answer follows the events that were posted before it.
      const [all, each] = await elapsed(() => app.call("post", { count, rows: rowsOf(1) }));
      equal((await app.request("sessions.describe")).latestSeq, (posted += count));
      return [each, all];
    });
    row(host, count, ...figures.map(shown));
  }
}

async function relaying() {
  const apps = [await stage.app("Linked page"), await stage.app("Page")];
  for (const size of [2, 20, 200]) {
    const args = { rows: rowsOf(size) };
    const [direct, relayed] = await medians(1000, async () => {
      const times = [];
      for (const app of apps) {
        const [ms, result] = await elapsed(() => app.call("echo", args));
        deepEqual(result, args);
        times.push(ms);
      }
      return times;
    });
    row(size, ...[direct, relayed, relayed - direct].map(shown));
  }
}

async function reloading(tools) {
  const app = await stage.app("Page", { observe: "", tools });
  let { run } = await app.request("sessions.describe");
  const figures = await medians(15, async () => {
    await app.call("reload");
    const { script, navigation } = await app.call("age");
    equal((await app.request("sessions.describe")).run, ++run);
    return [script, navigation];
  });
  row(tools, ...figures.map(shown));
}

async function observing(host) {
  const [plain, observed] = [await stage.app(host), await stage.app(host, { observe: "" })];
  const newestLog = async (app) => (await app.request("logs.since", { last: 1 })).logs[0];
  // Bursts that the socket takes at once, so that writing each log is inside the time.
  const operations = [
    ["`console.log` of 1 row", "log", { count: effort(100), rows: rowsOf(1) }],
    ["The same, with an `await` after each", "log", { count: effort(100), rows: rowsOf(1), isAlone: true }],
    ["`console.log` of 10 rows", "log", { count: effort(100), rows: rowsOf(10) }],
    ["`fetch` of 10 KB", "fetch", { count: effort(20), url: `${stage.api}/10000` }],
    ["`fetch` of 100 KB", "fetch", { count: effort(20), url: `${stage.api}/100000` }],
  ];
  for (const [label, tool, args] of operations) {
    const [without, using] = await medians(25, async () => {
      const before = (await newestLog(observed))?.seq ?? 0;
      const times = [await plain.call(tool, args), await observed.call(tool, args)];
      ok((await newestLog(observed)).seq > before);
      return times;
    });
    row(host, label, ...[without, using, using - without].map(shown));
  }
  equal(await newestLog(plain), undefined);
}

async function starting() {
  const [without, using] = await medians(9, async () => {
    const times = [];
    for (const mode of ["absent", "usual"]) {
      await stage.scene(async () => {
        const [ms, script] = await elapsed(async () =>
          (await fetch(`${await stage.startVite(mode)}@vite/client`)).text(),
        );
        equal(script.includes("appduct"), mode === "usual");
        times.push(ms);
      });
    }
    return times;
  });
  row("From Vite's launch until it has served its first script", ...[without, using, using - without].map(shown));
}

async function loading() {
  const [plain, joined] = [await stage.emptyPage("absent"), await stage.emptyPage("usual")];
  async function reload({ page, cpu }, isReady) {
    await page.reload();
    await page.waitForFunction(isReady, null, { polling: 10 });
    return [await page.evaluate("startedAt"), await cpu()];
  }
  const figures = await medians(25, async () => [
    ...(await reload(plain, "window.startedAt && !window.__APPDUCT__")),
    ...(await reload(joined, 'window.startedAt && __APPDUCT__.getState() === "active"')),
  ]);
  const labels = ["Until a reloaded page's own script runs", "The processor time of that page's main thread"];
  for (const [index, label] of labels.entries()) {
    const [without, using] = [figures[index], figures[index + 2]];
    row(label, ...[without, using, using - without].map(shown));
  }
}

/** The server's own processor time, since the daemon and this client share the machine with it. */
async function serving() {
  const apps = [await stage.app("Node"), await stage.app("Node", { observe: "" })];
  const ports = [await apps[0].call("serve"), await apps[1].call("serve")];
  for (const connections of [1, 10]) {
    const count = connections * effort(1000 / connections);
    async function timeEach(app, port) {
      const before = await app.call("cpu");
      const ask = async () => {
        for (let n = 0; n < count / connections; n++) {
          const [response] = await once(get({ host: "127.0.0.1", port, path: `/orders/${n}` }), "response");
          equal(String(await response.toArray()), "fine");
        }
      };
      await Promise.all(Array.from({ length: connections }, ask));
      return ((await app.call("cpu")) - before) / count;
    }
    const newestLog = async () => (await apps[1].request("logs.since", { last: 1 })).cursor;
    const [without, using] = await medians(7, async () => {
      const before = await newestLog();
      const times = [await timeEach(apps[0], ports[0]), await timeEach(apps[1], ports[1])];
      equal(await newestLog(), before + count);
      return times;
    });
    row(connections, ...[without, using, using - without].map(shown));
  }
}

try {
  await stage.open(stateDir, installed);
  console.log(
    `\nThe JavaScript SDK in Node ${process.versions.node}, and in Chromium ${stage.browser.version()} under Vite.`,
  );
  console.log("Each figure is a median of elapsed time. A row is about 100 bytes of JSON.");

  table("Posting a burst of events of one row:", "Host", "Events", "Each, in the app", "Until the daemon has all");
  for (const host of ["Node", "Page"]) await stage.scene(() => posting(host));

  table("A call to a page:", "Rows each way", "Linked", "Through the relay", "Added");
  await stage.scene(relaying);

  table("Until a reloaded page takes a call:", "Tools", "From its script's start", "From the navigation's start");
  for (const tools of [20, 200]) await stage.scene(() => reloading(tools));

  table("What `observe()` costs the app:", "Host", "Operation", "Without", "With", "Added");
  for (const host of ["Node", "Linked page"]) await stage.scene(() => observing(host));

  table("A Node server's processor time for each request, and `observe()`:", "Connections", "Without", "With", "Added");
  await stage.scene(serving);

  table("What the Vite plugin adds to an empty project:", "Measure", "Without", "With", "Added");
  await starting();
  await stage.scene(loading);
} finally {
  await stage.close();
}
