import type { BuiltinContext } from "../core/calls";
import { messageOf } from "../core/errors";
import type { JsonObject } from "../core/json";
import { abridge } from "../core/text";
import { diff } from "./diff";
import type { Driver, Hands, View } from "./driver";
import { flatten, HIDDEN, lineOf, type OutlineNode } from "./outline";
import { heading, print, roomBeside, type Marked } from "./print";
import { refusal } from "./refusal";
import { lookSafely, secretHider, withoutSecrets } from "./secrets";
import { describeStep, parseSteps, type Step } from "./steps";
import { describeMiss, findAll } from "./target";

const BEHIND_MODAL = ". An open dialog or menu shuts off the rest";
const MAX_NOTES = 6;
/** An error's message holds 4,096 characters. */
const CHANGES_IN_ERROR_BYTES = 1200;

/** Runs the steps, and answers with what they changed. */
export async function act(driver: Driver, given: JsonObject[], context: BuiltinContext): Promise<object> {
  const steps = parseSteps(given);
  const before = lookSafely(driver);
  let ran = 0;
  let isPerforming = false;
  let isLeaving = false;
  let problem: string | undefined;
  const isOver = () => isLeaving || context.signal.aborted;
  const hands: Hands = driver.begin((destination) => {
    isLeaving = true;
    const begun = ran + Number(isPerforming);
    const skipped = begun < steps.length ? ` Only ${begun} of ${steps.length} steps ran: send the rest again.` : "";
    const notes = [...finish(hands, driver), `A new page is loading. The next call reaches it.${skipped}`];
    // The socket may be closed by the time that this returns.
    context.answerNow({ loading: heading(secretHider(driver)(destination ?? "")) ?? true, notes });
  });
  try {
    for (const step of steps) {
      const node = await reach(step, driver, hands, isOver);
      if (isOver()) break;
      isPerforming = true;
      if (step.verb !== "wait" && step.verb !== "gone") await hands.perform(step, node);
      isPerforming = false;
      const isPlainText = step.verb === "fill" && !node?.isSecret && secretHider(driver)(step.text!) === step.text;
      if (isPlainText) context.showArgument(`/steps/${ran}/text`);
      ran++;
    }
    if (!isOver()) await hands.settle();
  } catch (thrown) {
    problem = messageOf(thrown);
  }
  if (isLeaving) return {};
  const notes = finish(hands, driver);
  const after = lookSafely(driver);
  const changes = changesBetween(before, after, driver);
  if (problem !== undefined) {
    const changed = print(changes, CHANGES_IN_ERROR_BYTES).map((line) => line.trim());
    throw refusal(secretHider(driver)(describeFailure(steps, ran, problem, notes, changed)));
  }
  const fields = {
    url: after.url === before.url ? undefined : heading(after.url),
    title: after.title === before.title ? undefined : heading(after.title),
    focused: steps[ran - 1]?.verb === "press" ? focusIn(after) : undefined,
    notes: notes.length > 0 ? notes : undefined,
  };
  return { ...fields, changed: print(changes, roomBeside(fields)) };
}

function finish(hands: Hands, driver: Driver): string[] {
  const hide = secretHider(driver);
  return hands
    .end()
    .slice(0, MAX_NOTES)
    .map((note) => abridge(hide(note), 200));
}

/** What each screen showed before a dialog shut it off. */
const behindModal = new WeakMap<Driver, readonly OutlineNode[]>();

/** What is behind a dialog has neither gone as the dialog opens, nor come as it closes. */
function changesBetween(before: View, after: View, driver: Driver): Marked[] {
  let old: readonly OutlineNode[] = before.nodes;
  if (before.isModal && !after.isModal) {
    const behind = behindModal.get(driver) ?? [];
    const known = new Set(flatten(behind).map(({ handle }) => handle));
    old = [...behind, ...old.filter(({ handle }) => !known.has(handle))];
  }
  if (!after.isModal) behindModal.delete(driver);
  else if (!before.isModal) behindModal.set(driver, before.nodes);
  const changes = diff(withoutSecrets(old, secretHider(driver)), after.nodes);
  return after.isModal && !before.isModal ? changes.filter(({ mark }) => mark !== "-") : changes;
}

/** Waits until the step can be done, and gives its target. */
export async function reach(
  step: Step,
  driver: Driver,
  hands: Hands,
  isOver: () => boolean,
  subject = "its target",
): Promise<OutlineNode | undefined> {
  const { verb, target } = step;
  if (target === undefined) return undefined;
  const dueAt = performance.now() + step.timeoutMs;
  while (!isOver()) {
    const { nodes, isModal } = driver.look();
    const hide = secretHider(driver);
    // A password may be an ordinary word, which the outline hides wherever it stands. Either spelling will do.
    const found = findAll(target, target.includes(HIDDEN) ? withoutSecrets(nodes, hide) : nodes, driver);
    const [node] = found;
    let explain: () => string;
    if (verb === "gone") {
      if (!node) return undefined;
      explain = () => `is still on the screen: ${lineOf(withoutSecrets([node], hide)[0]!, 60)}`;
    } else if (verb === "wait" && node) {
      return node;
    } else if (node && found.length === 1) {
      const obstacle = hands.obstacle(step, node);
      if (obstacle === undefined) return node;
      explain = () => obstacle;
    } else {
      explain = () =>
        describeMiss(target, withoutSecrets(found, hide), withoutSecrets(nodes, hide)) +
        (isModal && !node ? BEHIND_MODAL : "");
    }
    const left = dueAt - performance.now();
    if (left <= 0) throw refusal(`${subject} ${explain()}`);
    await hands.pause(left);
  }
  return undefined;
}

function describeFailure(steps: Step[], ran: number, problem: string, notes: string[], changed: string[]): string {
  const failed = steps[ran];
  return [
    failed ? `Step ${ran + 1} (${describeStep(failed)}) failed: ${problem.replace(/\.$/, "")}.` : problem,
    ran === 0 ? "No step ran." : `Ran: ${abridge(steps.slice(0, ran).map(describeStep).join("; "), 600)}.`,
    ...notes,
    ...(changed.length > 0 ? [`Changed: ${changed.join("; ")}`] : []),
  ].join(" ");
}

function focusIn({ nodes }: View): string | undefined {
  const node = flatten(nodes).find(({ states }) => states?.includes("focused"));
  return node && lineOf({ ...node, value: undefined, states: [] }, 80);
}
