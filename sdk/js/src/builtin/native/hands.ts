import { Linking } from "react-native";
import { isAppductLink } from "../../core/link";
import { abridge } from "../../core/text";
import type { PendingRequests } from "../../observe/pending";
import type { Hands } from "../driver";
import { flatten, lineOf } from "../outline";
import { refusal } from "../refusal";
import type { Step } from "../steps";
import { answerAlerts } from "./alerts";
import { sleep } from "./events";
import { dismiss, fill, goBack, pressKey } from "./keys";
import { Sight, type Node } from "./look";
import { scroll, scrollIntoView } from "./scroll";
import { isTouchable, tap, tapObstacle } from "./touch";
import { isDisabled, isFocused, isReadOnly, isSecret } from "./traits";
import { allIn, isField, outwards, type Handle, type View } from "./views";

const POLL_MS = 40;
/** A FlatList renders a batch of rows every 50 ms. */
const QUIET_MS = 120;
/** A screen may change for ever, and a request may never end. */
const LONGEST_CHANGE_MS = 1000;
const LONGEST_SETTLING_MS = 3000;

/** What the driver knows, which outlasts a call. */
export interface Eyes {
  /** What the step loop saw last, in which it found the step's target. */
  latest(): Sight;
  /** Keeps this text out of every answer. */
  hide(secret: string): void;
}

export class NativeHands implements Hands<Handle> {
  private readonly beganAt = performance.now();
  private readonly notes = new Set<string>();
  private step: Step | undefined;
  private readonly stopAnswering = answerAlerts(
    () => this.step ?? {},
    (line) => this.notes.add(line),
  );

  constructor(
    private readonly eyes: Eyes,
    private readonly pending: PendingRequests,
  ) {}

  obstacle({ verb }: Step, node: Node): string | undefined {
    const view = this.eyes.latest().viewOf(node.handle);
    if (verb !== "click" && verb !== "fill" && verb !== "press") return undefined;
    if (verb === "click" || !isField(view)) return tapObstacle(view);
    if (isDisabled(view)) return "is disabled";
    if (isReadOnly(view)) return "is read-only";
    return isTouchable(view) ? undefined : "takes no touches, because of pointerEvents";
  }

  async perform(step: Step, node: Node | undefined): Promise<void> {
    this.step = step;
    const sight = node ? this.eyes.latest() : new Sight();
    const note = await this.carryOut(step, sight, node && sight.viewOf(node.handle));
    if (note) this.notes.add(note);
    await sleep();
  }

  pause(ms: number): Promise<void> {
    return sleep(Math.min(ms, POLL_MS));
  }

  async settle(): Promise<void> {
    const startedAt = performance.now();
    let [seen, changedAt, answeredAt] = ["", startedAt, startedAt];
    for (let now = startedAt; now - startedAt < LONGEST_SETTLING_MS; now = performance.now()) {
      const lines = flatten(new Sight().nodes).map((node) => lineOf(node));
      if (this.ownRequests().length > 0) answeredAt = changedAt = now;
      if (lines.join("\n") !== seen) [seen, changedAt] = [lines.join("\n"), now];
      if (now - changedAt >= QUIET_MS || now - answeredAt >= LONGEST_CHANGE_MS) return;
      await sleep(POLL_MS);
    }
  }

  end(): string[] {
    this.stopAnswering();
    return [
      ...Array.from(this.notes),
      ...(this.eyes.latest().modal && new Sight().modal ? ["A dialog covers the rest of the screen."] : []),
      ...this.ownRequests().map(({ method, url }) => `${method} ${abridge(url, 120)} is still pending.`),
    ];
  }

  private ownRequests() {
    return this.pending.list().filter(({ at }) => at >= this.beganAt);
  }

  /** Gives a note for the answer, if there is anything to say. */
  private async carryOut(step: Step, sight: Sight, view: View | undefined): Promise<string | void> {
    const { verb, argument, direction, text = "" } = step;
    if (verb === "goto") return openLink(argument);
    if (verb === "press") return press(argument, sight, view);
    if (direction) {
      const shown = new Set(sight.shown);
      const near = view ? [...allIn([view]), ...outwards(view)] : sight.shown;
      return scroll(
        near.filter((each) => shown.has(each)),
        direction,
      );
    }
    if (verb === "scroll") return scrollIntoView(view!);
    if (verb === "click") return tap(view!);
    if (verb === "hover") throw refusal("a touch screen has no hover");
    if (verb === "select") throw refusal("React Native has no select. Click the control, and then the option");
    if (!isField(view!)) throw refusal("its target is not a TextInput");
    if (isSecret(view!)) this.eyes.hide(text);
    return fill(view!, text);
  }
}

/** Hands the link to the app, as the system does. Opening it through the system could leave the app. */
function openLink(url: string): void {
  if (!/^[a-z][a-z\d+.-]*:/i.test(url)) throw refusal("an app takes a whole link, as in shop://cart");
  if (isAppductLink(url)) throw refusal("that link is appduct's, and would replace this session");
  Linking.emit("url", { url });
}

async function press(key: string, { modal, shown }: Sight, on: View | undefined): Promise<string | void> {
  if (key === "Back" || key === "Escape") {
    if (modal) return dismiss(modal);
    if (key === "Back") return goBack();
    throw refusal("no dialog is open");
  }
  const view = on ?? shown.find(isFocused);
  if (!view) throw refusal("no field has the focus. Name one with on");
  if (isField(view)) return pressKey(view, key);
  if (key === "Enter" || key === "Space") return tap(view);
  throw refusal("its target is not a TextInput");
}
