import { describe, expect, onTestFinished, test } from "vitest";
import { WorkingPage } from "../support/working-page";

/** `say(text)` adds a line to the page. */
const SAY = `<script>say = (text) => void document.body.append(Object.assign(document.createElement("p"), { textContent: text }))</script>`;
const said = (...lines: string[]) => lines.map((line) => `+ text ${line}`);

describe.for(["chromium", "firefox"])("in %s", (browser) => {
  const tab = new WorkingPage(browser);
  const { show, outline, act, changed } = tab;

  async function findBothBugs() {
    expect(await changed({ click: "listitem Tea > button More" })).toEqual(["list", "  ~ listitem Tea × 2"]);
    const steps = [
      { fill: "textbox Postcode", text: "0150" },
      { select: "Speed", option: "Fast" },
      { click: "checkbox Gift" },
      { click: "button Pay" },
    ];
    const answer = await tab.daemon.request("tools.call", { name: "act", args: { steps } });
    expect(answer.result.changed).toEqual([
      "~ textbox Postcode = 0150",
      "~ combobox Speed = Fast [options: Slow | Fast]",
      "~ checkbox Gift [checked]",
      "- text Slow parcel to",
      "+ text Fast gift to 0150",
      "~ button Pay [disabled]",
      "+ status Paying",
    ]);
    expect(JSON.stringify({ ...answer, result: null })).toContain("POST /api/500/20 500");
  }

  test.for(["react", "vue", "svelte"])("a %s cart shows both of its bugs", async (framework) => {
    await tab.open(`/?${framework}`);
    await act({ wait: "heading Cart", timeoutMs: 30_000 });
    expect(await tab.daemon.call("screen")).toEqual({
      url: `${tab.origin}/?${framework}`,
      title: "Cart",
      outline: [
        "heading Cart",
        "list",
        "  listitem Tea × 1",
        "    button More",
        "text Total: 4",
        "textbox Postcode",
        "combobox Speed = Slow [options: Slow | Fast]",
        "checkbox Gift",
        "text Slow parcel to",
        "button Pay",
      ],
    });
    await findBothBugs();
    expect(tab.serverOutput()).not.toMatch(/optimized|reload/);
  });

  async function hide() {
    const other = await tab.browser.newPage();
    onTestFinished(() => other.close());
    await other.bringToFront();
    await expect.poll(() => tab.page.evaluate("document.hidden && !document.hasFocus()")).toBe(true);
  }

  test("a hidden tab without the focus works the same", async () => {
    await tab.open("/?react");
    await act({ wait: "heading Cart", timeoutMs: 30_000 });
    await hide();
    await findBothBugs();
  });

  test("a hidden tab gets focus events, keys and frames", async () => {
    await show(`${SAY}<input aria-label=A onfocus="say('in')" onblur="say('out')">
      <button onclick="requestAnimationFrame(() => requestAnimationFrame(() => say('drawn')))">Go</button>`);
    await hide();
    expect(await changed({ fill: "textbox A", text: "x" }, { press: "y" }, { click: "Go" })).toEqual([
      "~ textbox A = xy",
      ...said("in", "out", "drawn"),
    ]);
  });

  test("in a hidden tab the app's own moves of the focus are heard, and a fade ends", async () => {
    await show(`${SAY}<style>@keyframes fade { to { opacity: 0 } }</style><input id=next onfocus="say('next')">
      <p id=toast onanimationend="this.remove()">Saved</p>
      <button onclick="next.focus(); toast.style.animation = 'fade .3s'">Go</button>`);
    await hide();
    expect(await changed({ click: "Go" })).toEqual(["- text Saved", "+ text next"]);
  });

  test("a page that seems to leave, and stays, takes calls again", async () => {
    await show("<h1>Shop</h1>");
    // As when a person cancels the browser's prompt.
    await tab.page.evaluate("dispatchEvent(new Event('beforeunload'))");
    expect(await outline()).toEqual(["heading Shop"]);
  });

  test("the outline has what a person sees, in shadow roots and frames too", async () => {
    await show(`${SAY}<style>@keyframes turn { to { rotate: 1turn } }</style>
      <p hidden>gone</p><p style="visibility:hidden">unseen</p><div inert><button>Inert</button></div>
      <div style="height:0;overflow:hidden">shut</div><details><summary>More</summary>folded</details>
      <div style="cursor:pointer" onclick="say('card')"><b>A</b> card</div>
      <label><input type=checkbox style="display:none">Styled</label>
      <div style="animation:turn 1s infinite;width:9px;height:9px"></div>
      <table><tr><th>Item<th>Cost<tr><td>Tea<td>4<td><button>Remove</button></table>
      <div><template shadowrootmode=open><button onclick="say('shadow')"><slot></slot></button></template>Slotted</div>
      <iframe title=Inner srcdoc="<input aria-label=Framed><button onclick='parent.say(&quot;frame&quot;)'>Deep</button>"></iframe>`);
    expect(await outline()).toEqual([
      "button More [collapsed]",
      "clickable A card",
      "checkbox Styled",
      "spinner",
      "table",
      "  row Item | Cost",
      "  row Tea | 4",
      "    button Remove",
      "button Slotted",
      "iframe Inner",
      "  textbox Framed",
      "  button Deep",
    ]);
    const clicks = ["A card", "checkbox Styled", "button Slotted", "iframe > button Deep", "button More"];
    expect(await changed(...clicks.map((click) => ({ click })), { fill: "Framed", text: "f" })).toEqual([
      "~ button More [expanded]",
      "+ text folded",
      "~ checkbox Styled [checked]",
      "iframe Inner",
      "  ~ textbox Framed = f",
      ...said("card", "shadow", "frame"),
    ]);
  });

  test("a long table folds, and within and find open it", async () => {
    const rows = Array.from(
      { length: 1000 },
      (_, n) => `<tr><td>Item ${n}<td><button onclick="this.closest('tr').remove()">Remove</button>`,
    );
    await show(`<table>${rows.join("")}</table><button>Pay</button>`);
    const answer = await tab.daemon.call("screen");
    expect(Buffer.byteLength(JSON.stringify(answer))).toBeLessThan(8192);
    expect(answer.outline).toEqual(expect.arrayContaining(["  … 958 more row", "button Pay"]));
    expect(await outline({ find: "item 700" })).toEqual(["table", "  row Item 700", "    button Remove"]);
    expect(await outline({ within: "row Item 70" })).toEqual(["row Item 70", "  button Remove"]);
    expect(await changed({ click: "row Item 500 > button Remove" })).toEqual(["table", "  - row Item 500"]);
  });

  test("a step that cannot be done says why, and what ran", async () => {
    await show(`${SAY}<button onclick="say('hi')">Greet</button><button disabled>Pay</button>
      <ul><li>Tea <button>Remove</button><li>Jam <button onclick="say('jam')">Remove</button></ul>
      <div inert><button id=inert>Off</button></div><input aria-label=Fixed readonly><input aria-label=Day type=date>
      <select aria-label=Size><option>S<option>M</select>
      <div style="position:relative"><button onclick="say('under')">Under</button><div id=veil style="position:absolute;inset:0">Wait</div></div>`);
    expect(await tab.failure({ click: "Greet" }, { click: "button Pay" })).toBe(
      "Step 2 (click button Pay) failed: its target is disabled. Ran: click Greet. Changed: + text hi",
    );
    const causes: [object, string][] = [
      [{ click: "button Remove" }, "matches 2: #1 listitem Tea > button Remove; #2 listitem Jam > button Remove"],
      [{ click: "button Greeting" }, "is not on the screen, which has: button Greet"],
      [{ click: "button Under" }, "is covered by div#veil (text Wait)"],
      [{ click: "#inert" }, "is inert"],
      [{ fill: "Fixed", text: "a" }, "is read-only"],
      [{ fill: "Day", text: "Monday" }, "takes text such as 2030-12-31"],
      [{ fill: "Greet", text: "a" }, "takes no text"],
      [{ select: "Size", option: "XL" }, "has no such option, only: S | M"],
      [{ gone: "Greet" }, "is still on the screen"],
      [{ press: "Entre" }, "a key is one character or one of"],
      [{ goto: "javascript:say('ran')" }, "goto takes a path"],
    ];
    for (const [step, cause] of causes) expect(await tab.failure(step)).toContain(cause);
    expect(await changed({ click: "button Remove #2" })).toEqual(said("jam"));
    expect(await outline({ find: "under" })).toEqual(["button Under"]);
  });

  test("the answer waits for a debounce, its requests and their bodies, on a page that polls and animates", async () => {
    await show(`${SAY}<i id=tick></i><script>
        (async function poll() { await fetch("/api/200/30?" + Math.random()); setTimeout(poll, 20); })();
        (function draw(time) { tick.dataset.time = time; requestAnimationFrame(draw); })();
        fetch("/api/200/60000");
        const search = async () => (await fetch("/api/200/100"), say(await (await fetch("/api/late")).text()));
      </script><input aria-label=Search oninput="setTimeout(search, 300)">
      <button onclick="fetch('/api/200/50000')">Hang</button>`);
    expect(await act({ fill: "Search", text: "t" })).toEqual({ changed: ["~ textbox Search = t", "+ text late body"] });
    expect(await act({ click: "Hang" })).toEqual({ changed: [], notes: ["GET /api/200/50000 is still pending."] });
  });

  test("each step waits for its target", async () => {
    await show(`${SAY}<button onclick="setTimeout(() => (next.disabled = false), 700)">Begin</button>
      <button id=next disabled onclick="setTimeout(() => (this.remove(), say('over')), 700)">Next</button>`);
    const steps = [{ click: "Begin" }, { click: "Next" }, { gone: "Next" }, { wait: "over" }];
    expect(await changed(...steps)).toEqual(["- button Next [disabled]", "+ text over"]);
  });

  test("a native dialog is answered, and is the browser's own again afterwards", async () => {
    await show(`${SAY}<script type=module>window.own = [confirm, setTimeout, Response.prototype.json]</script>
      <button onclick="say(confirm('Sure?'))">Delete</button><button onclick="alert('Hi'); say(prompt('Name?'))">Ask</button>`);
    expect(await act({ click: "Delete" })).toEqual({
      notes: ["confirm(Sure?) was dismissed. To accept it, give the step accept: true."],
      changed: said("false"),
    });
    expect(await act({ click: "Delete", accept: true }, { click: "Ask", accept: true, text: "Ada" })).toEqual({
      notes: ["confirm(Sure?) was accepted.", "alert(Hi) was shown.", "prompt(Name?) was accepted."],
      changed: said("true", "Ada"),
    });
    expect(
      await tab.page.evaluate("[confirm, setTimeout, Response.prototype.json].every((f, i) => f === own[i])"),
    ).toBe(true);
  });

  test("a dialog's opening and closing show what changed, and not the page behind it", async () => {
    await show(`${SAY}<h1>List</h1><button onclick="box.showModal()">Open</button>
      <dialog id=box aria-label=New onclose="say('closed')"><button>OK</button></dialog>`);
    expect(await changed({ click: "Open" })).toEqual(["+ dialog New", "  button OK [focused]"]);
    expect(await tab.failure({ click: "Open" })).toContain("An open dialog or menu shuts off the rest");
    expect(await changed({ press: "Escape" }, { wait: "closed" })).toEqual(["- dialog New", "+ text closed"]);
  });

  test("a link, a form and goto each end the call well, and the next call reaches the new page", async () => {
    const last = tab.add("<h1>Last</h1>");
    const form = tab.add(`<form action=${last}><input name=q aria-label=Query></form>`);
    const first = tab.add(`<a href=${form}>Onward</a><button onclick="location.href = '${last}'">Jump</button>`);
    await tab.open(first);
    for (let round = 0; round < 2; round++) {
      expect(await act({ click: "Onward" }, { wait: "Query" })).toEqual({
        loading: tab.origin + form,
        notes: ["A new page is loading. The next call reaches it. Only 1 of 2 steps ran: send the rest again."],
      });
      expect(await act({ fill: "Query", text: "tea" }, { press: "Enter" })).toHaveProperty("loading");
      expect(await tab.daemon.call("screen")).toMatchObject({
        url: `${tab.origin}${last}?q=tea`,
        outline: ["heading Last"],
      });
      expect(await act({ goto: first })).toMatchObject({ loading: tab.origin + first });
    }
    expect(await act({ goto: "#end" })).toEqual({ url: `${tab.origin}${first}#end`, changed: [] });
    expect(await act({ click: "Jump" })).toHaveProperty("loading");
    expect(await outline()).toEqual(["heading Last"]);
  });

  test("reload answers before the page goes", async () => {
    await show("<h1>Shop</h1>");
    expect(await tab.daemon.call("reload")).toEqual({ reloading: true });
    expect(await outline()).toEqual(["heading Shop"]);
  });

  test("a styled control is worked through its label, or under its drawing", async () => {
    const unseen = "style='position:absolute;left:0;top:0;width:1px;height:1px;clip:rect(0 0 0 0)'";
    const star = (n: number) => `<label for=s${n}>${n} stars</label><input id=s${n} type=radio name=s ${unseen}>`;
    await show(`<div><span onclick=";" style="position:relative">${star(1)}${star(2)}</span></div>
      <div><div style="position:relative;height:20px"><input type=range aria-label=Volume ${unseen}></div></div>`);
    expect(await changed({ click: "radio 2 stars" }, { press: "ArrowRight", on: "Volume" })).toEqual([
      "~ radio 2 stars [checked]",
      "~ slider Volume = 51",
    ]);
  });

  test("keys, hovering, scrolling and editors do what a person's would", async () => {
    await show(`${SAY}<form onsubmit="say('sent'); return false"><input aria-label=Name required maxlength=3>
      <input type=checkbox aria-label=Agree><button>Send</button></form>
      <span onmouseenter="say('tip')">Help</span><div contenteditable aria-label=Note>old</div>
      <div role=log aria-label=Feed style="height:50px;overflow:auto" onscroll="this.onscroll = say('more')"><p style="height:500px">Top</div>`);
    expect((await act({ click: "Send" })).notes).toEqual([expect.stringMatching(/^textbox Name is invalid: \w/)]);
    const keys = ["Backspace", "a", "Enter", "Tab", "Space"].map((press) => ({ press }));
    expect(await act({ fill: "Name", text: "Adele" }, ...keys)).toEqual({
      focused: "checkbox Agree",
      changed: ["~ textbox Name = Ada", "~ checkbox Agree [checked]", "+ text sent"],
    });
    expect(
      await changed(
        { hover: "Help" },
        { fill: "Note", text: "new" },
        { scroll: "down", on: "log Feed" },
        { wait: "more" },
      ),
    ).toEqual(["~ textbox Note = new", ...said("tip", "more")]);
  });

  test("no answer and no record shows a password", async () => {
    await show(`${SAY}<input aria-label=User><input id=word aria-label=Word type=password oninput="say('Weak: ' + value)">
      <button onclick="word.type = 'text'">Show</button><label><input type=radio>Use <input type=password value=q7></label>`);
    const answers = [
      await act({ fill: "User", text: "ada-visible" }, { fill: "Word", text: "tr0ub4dor" }, { click: "Show" }),
      await act({ fill: "#word", text: "tr0ub4dor-2" }),
      await tab.failure({ fill: "User", text: "eve-visible" }, { fill: "Missing", text: "tr0ub4dor-3" }),
      await outline(),
    ];
    expect(answers[0].changed).toEqual(["~ textbox User = ada-visible", "~ textbox Word = •••", "+ text Weak: •••"]);
    expect(JSON.stringify(answers)).not.toMatch(/tr0ub|q7/);
    const timeline = JSON.stringify(await tab.daemon.request("timeline.read"));
    expect(timeline).not.toContain("tr0ub");
    expect(timeline).toMatch(/"text":"ada-visible".*"text":"eve-visible"/);
  });

  test("the driver loads on first use, and an app's own tool has the name while it is registered", async () => {
    await show(`<h1>Shop</h1><script type=module>
      import { registerTool } from "appduct";
      window.register = () => void (window.remove = registerTool({ name: "screen", description: "Own.", handler: () => "own" }));
      </script>`);
    const hasDriver = () =>
      tab.page.evaluate(
        `performance.getEntriesByType("resource").some(({ name }) => /builtin-page-driver/.test(name))`,
      );
    expect(await hasDriver()).toBe(false);
    await tab.page.evaluate("register()");
    expect(await tab.daemon.call("screen")).toBe("own");
    await tab.page.evaluate("remove()");
    await expect.poll(() => outline().catch(String)).toEqual(["heading Shop"]);
    expect(await hasDriver()).toBe(true);
  });
});
