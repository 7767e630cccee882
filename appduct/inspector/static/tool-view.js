// One tool: what it is, its input, and its latest call from here.

import { argsEditor } from "./args-editor.js";
import { callOutcome, watchCall } from "./call-outcome.js";
import { callCommand } from "./commands.js";
import { badge, button, codeBlock, confirm, copyButton, draw, empty, fill, folded, h } from "./dom.js";
import { jsonBlock, loading, notice, onlyOnce, setText } from "./dom.js";
import { ask, refusal } from "./server.js";
import { Listing, recall, remember, state } from "./state.js";
import { duration, printable, printableLines } from "./text.js";

/** @typedef {{session: string, name: string, args: string, waitFor: string, tag?: string, isRunning?: boolean}} Draft */

const MOST_DRAFTS = 8;
const MOST_DRAFT_LENGTH = 256 * 1024;
const MOST_SUGGESTIONS = 200;
const HINTS = [
  ["readOnlyHint", "", "read-only"],
  ["idempotentHint", "", "idempotent"],
  ["destructiveHint", "bad", "destructive"],
];

/** Rises when a draft is put in place of the one that is open. */
let replacements = 0;

/** @returns {Draft[]} */
const drafts = () => recall("drafts", []);

/** One whose call is running stays, or its progress and its Cancel would go with it.
 * @param {Draft} draft */
function saveDraft(draft) {
  const others = drafts().filter((each) => each.session !== draft.session || each.name !== draft.name);
  let room = MOST_DRAFTS * MOST_DRAFT_LENGTH;
  const kept = [draft, ...others]
    .filter((each, index) => index < MOST_DRAFTS || each.isRunning)
    .map((each) =>
      each.args.length > MOST_DRAFT_LENGTH || (room -= each.args.length) < 0 ? { ...each, args: "{}" } : each,
    );
  remember("drafts", kept);
}

/** @param {string} tag */
function noteEnd(tag) {
  remember(
    "drafts",
    drafts().map((each) => (each.tag === tag ? { ...each, isRunning: false } : each)),
  );
}

/** @param {Draft} draft */
export function keepDraft(draft) {
  saveDraft(draft);
  replacements++;
}

/** @param {Policy} policy */
export const policyBadge = (policy) =>
  policy !== "allow" && (policy === "deny" ? badge("bad", "denied") : badge("warn", "asks first"));

export function toolView() {
  const element = h("div", { class: "tool" });
  const events = new Listing("events.list");
  let described = new Listing("tools.describe");
  let opened = "";
  /** @type {ReturnType<typeof toolForm> | undefined} */
  let form;

  /** @param {string} name */
  function show(name) {
    const session = /** @type {Session} */ (state.session);
    if (!name) return draw(element, "none", () => [empty("Choose a tool", "Its form is made from its input schema.")]);
    if (opened !== (opened = name)) described = new Listing("tools.describe");
    described.follow(session, { name });
    events.follow(session, { limit: MOST_SUGGESTIONS });
    const { answer: tool, error } = described;
    if (!tool) {
      return draw(element, [name, error?.message], () => [
        error ? empty("Choose a tool", error.message) : loading("the tool"),
      ]);
    }
    // What has been typed stays while the app reloads, and the tool goes and comes back.
    draw(element, [name, tool.inputSchema, replacements], () => [(form = toolForm(session.sessionId, tool)).element]);
    form?.update(tool, error?.type === "tool_not_found", events.answer?.events ?? []);
  }

  return { element, show };
}

/** @param {Tool} tool */
function about({ name, description, policy, annotations, signature }) {
  const hints = HINTS.map(([key, tone, text]) => annotations[key] && badge(tone, text));
  return [
    h("div", { class: "title" }, h("h2", { class: "mono" }, name), policyBadge(policy), ...hints),
    h("p", { class: "prose" }, printableLines(description)),
    codeBlock("the signature", printable(signature)),
  ];
}

/** @param {OwnCall} call @returns {Child[]} */
function standing({ isOver, error, result, waitFor, durationMs = 0, progress = {} }) {
  if (isOver) {
    const tone = !error ? "good" : error.type === "tool_cancelled" ? "" : "bad";
    return [badge(tone, error?.type ?? "ok"), h("span", { class: "muted" }, duration(durationMs))];
  }
  if (result)
    return [badge("busy", "waiting"), h("progress", { "aria-label": "Waiting" }), `for ${printable(waitFor)}`];
  // Progress has no set scale. Up to 1 it is taken as a share.
  const isShare = progress.progress !== undefined && progress.progress <= 1;
  const said = [!isShare && progress.progress, progress.message && printable(progress.message)].filter(Boolean);
  return [
    badge("busy", "running"),
    h("progress", { "aria-label": "Progress", value: isShare && progress.progress }),
    said.join(" · "),
  ];
}

/** @param {string} session @param {Tool} first */
function toolForm(session, first) {
  const { name } = first;
  const draft = drafts().find((each) => each.session === session && each.name === name) ?? {
    session,
    name,
    args: "{}",
    waitFor: "",
  };
  let isRunning = false;
  let isBarred = false;
  // A call is scrolled to as it begins and as it ends.
  let stage = "";

  const heading = h("div", { class: "stack" });
  const schemas = h("div", { class: "schemas" });
  const editor = argsEditor(first.inputSchema, draft.args);
  const suggestions = h("datalist", { id: "event-names" });
  const waitFor = h("input", {
    id: "wait-for",
    class: "mono",
    list: "event-names",
    placeholder: "An event's name or pattern",
    autocomplete: "off",
    spellcheck: "false",
  });
  waitFor.value = draft.waitFor;
  const submit = onlyOnce(h("button", { class: "primary" }));
  const cancel = button({ hidden: true }, () => ask("call.cancel", { tag: draft.tag }), "Cancel");
  const alias = () => state.session?.alias ?? session;
  const copy = copyButton("the command", () => callCommand(alias(), name, editor.checked(), waitFor.value));
  copy.className = "quiet";
  copy.append("Copy the command");
  const status = h("div", { class: "standing", role: "status" });
  const outcome = h("div", { class: "stack" });

  const form = h(
    "form",
    { class: "card", novalidate: true, "aria-label": `Call ${name}`, onsubmit, oninput: save, onkeydown },
    editor.element,
    h("div", { class: "field" }, h("label", { for: "wait-for" }, "Then wait for"), waitFor, suggestions),
    h("div", { class: "actions" }, submit, cancel, copy),
  );

  function save() {
    saveDraft(Object.assign(draft, { args: editor.text(), waitFor: waitFor.value }));
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (event.key !== "Enter" || event.isComposing) return;
    const isInField = event.target instanceof Element && event.target.matches("input, .line, .primary");
    if (!event.ctrlKey && !event.metaKey && (event.shiftKey || !isInField)) return;
    event.preventDefault();
    if (!event.repeat) form.requestSubmit();
  }

  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    if (isRunning || isBarred) return;
    stage = "";
    void running(async () => {
      const args = editor.checked();
      const start = { session, name, args, waitFor: waitFor.value };
      const call = await follow((await ask("call.start", start)).tag);
      if (call.error?.type !== "consent_required") return;
      const why = h("p", {}, `The daemon's policy needs a person's consent for this call to ${alias()}.`);
      const consents = await confirm(`Allow ${name}?`, "Allow once", "Decline", why, jsonBlock("the args", args));
      await follow((await ask("call.start", { ...start, consents })).tag);
    });
  }

  /** @param {() => Promise<unknown>} work */
  async function running(work) {
    isRunning = true;
    drawControls();
    try {
      await work();
    } catch (error) {
      showCall(undefined, refusal(error).message);
    }
    isRunning = false;
    if (document.activeElement === cancel) submit.focus();
    drawControls();
  }

  /** @param {string} tag */
  async function follow(tag) {
    Object.assign(draft, { tag, isRunning: true });
    save();
    const call = await watchCall(tag, (call) => {
      showCall(call.error?.type === "consent_required" ? undefined : call);
      return true;
    });
    draft.isRunning = false;
    noteEnd(tag);
    return call;
  }

  /** @param {OwnCall} [call] @param {string} [problem] */
  function showCall(call, problem) {
    draw(status, [call, problem], () => (call ? standing(call) : [problem && notice("bad", problem)]));
    draw(outcome, { ...call, progress: 0 }, () => (call ? callOutcome(call) : []));
    // A field that is at fault has the focus, and says so itself.
    const isWatched = form.contains(document.activeElement) && document.activeElement?.ariaInvalid !== "true";
    if (stage !== (stage = `${call?.tag} ${call?.isOver} ${problem}`) && isWatched) {
      status.scrollIntoView({ block: "nearest" });
    }
  }

  function drawControls() {
    // Unlike `disabled`, this lets the button keep the focus.
    submit.ariaDisabled = String(isRunning || isBarred);
    setText(submit, draft.tag && !isRunning ? "Call again" : "Call");
    cancel.hidden = !isRunning;
  }

  /** @param {Tool} tool @param {boolean} isGone @param {DeclaredEvent[]} events */
  function update(tool, isGone, events) {
    isBarred = tool.policy === "deny" || state.hasEnded;
    drawControls();
    draw(heading, [tool, isGone], () => [
      ...about(tool),
      tool.policy === "deny" &&
        notice("bad", "The daemon's policy denies this tool to every caller. It is set by `policy` in config.json."),
      isGone && notice("warn", "The app does not offer this tool now."),
    ]);
    draw(schemas, tool.outputSchema, () =>
      [
        ["Input schema", tool.inputSchema],
        ["Output schema", tool.outputSchema],
      ].map(([title, schema]) => schema && folded({}, [title], () => jsonBlock(`the ${title.toLowerCase()}`, schema))),
    );
    const names = events.map((event) => event.name);
    draw(suggestions, names, () => names.map((value) => h("option", { value })));
  }

  const { tag } = draft;
  if (tag) void running(() => follow(tag).catch(() => (noteEnd(tag), fill(status))));
  const sides = h("div", { class: "stack call-sides" }, form, h("div", { class: "stack answer" }, status, outcome));
  return { element: h("div", { class: "stack" }, heading, sides, schemas), update };
}
