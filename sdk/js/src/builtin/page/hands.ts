import { abridge } from "../../core/text";
import type { PendingRequests } from "../../observe/pending";
import type { Disposer } from "../../types";
import type { Driver, Hands } from "../driver";
import { flatten, lineOf, squeeze } from "../outline";
import { refusal } from "../refusal";
import { reach } from "../step-loop";
import type { Step } from "../steps";
import { aim, type Spot } from "./aim";
import { borrow } from "./borrow";
import { isDisabled, listOptions, type PageNode } from "./describe";
import { ancestry, descendants, is, isEditor, isField, isInert, isRendered } from "./dom";
import { choose, fill, findOption } from "./editing";
import { announceAppsMoves, focus, focusableAround } from "./focus";
import { press } from "./keyboard";
import type { Passwords } from "./passwords";
import type { Pointer } from "./pointer";
import { readElement } from "./read";
import { scroll } from "./scroll";
import { Watch } from "./watch";

/** Firefox says that a page is leaving a moment after it is told to. */
const DEPARTURE_MS = 1000;

/** What lasts from one call to the next. */
export interface Page {
  readonly driver: Driver<Element>;
  readonly pending: PendingRequests;
  readonly passwords: Passwords;
  readonly pointer: Pointer;
  /** As of the latest look. */
  roots(): (Document | ShadowRoot)[];
}

export class PageHands implements Hands<Element> {
  private readonly watch: Watch;
  private readonly notes = new Set<string>();
  private readonly undo: Disposer[] = announceAppsMoves();
  private readonly followed = new Set<Node>();
  private step: Step | undefined;

  constructor(
    private readonly page: Page,
    leaving: (destination: string | undefined) => void,
  ) {
    this.watch = new Watch(page.pending, leaving);
    this.followRoots();
  }

  obstacle(step: Step, node: PageNode): string | undefined {
    const { verb } = step;
    const element = elementFor(step, node);
    if (verb === "scroll") return undefined;
    if (isInert(element)) return "is inert";
    if (verb !== "hover" && (isDisabled(element) || element.closest("button:disabled"))) return "is disabled";
    if (verb === "fill" && isField(element) && element.readOnly) return "is read-only";
    if (verb === "select" && is(element, "select")) {
      const option = findOption(element, step.option!);
      if (!option) return `has no such option, only: ${listOptions(element)}`;
      if (option.matches(":disabled")) return "has that option disabled";
    }
    const found = aim(element);
    if ("hit" in found || (verb === "press" && found.cover === undefined)) return undefined;
    if (!found.cover) return "is out of sight, and cannot be scrolled to";
    if (ancestry(element).includes(found.cover)) return "takes no pointer events, or is behind a dialog";
    return `is covered by ${this.name(found.cover)}`;
  }

  async perform(step: Step, node: PageNode | undefined): Promise<void> {
    this.step = step;
    this.followRoots();
    this.watch.work.isStepRunning = true;
    this.watch.work.isHovering = step.verb === "hover";
    try {
      await this.run(step, node, node && elementFor(step, node));
      await this.watch.flush();
    } finally {
      this.watch.work.isStepRunning = false;
    }
  }

  pause(ms: number): Promise<void> {
    this.followRoots();
    return this.watch.pause(ms);
  }

  settle(): Promise<void> {
    return this.watch.settle(this.step?.verb === "click" || this.step?.verb === "press");
  }

  end(): string[] {
    for (const undo of this.undo) undo();
    return [...this.notes, ...this.watch.stop()];
  }

  private async run(step: Step, node: PageNode | undefined, element: Element | undefined): Promise<void> {
    switch (step.verb) {
      case "click":
        return this.click(element!);
      case "hover":
        return this.page.pointer.moveTo(spotOn(element!));
      case "fill":
        return this.fill(node!, element!, step.text!);
      case "select":
        return this.select(step, element!);
      case "press":
        if (element) focus(focusableAround(element));
        return press(step.argument);
      case "scroll":
        if (step.direction) scroll(step.direction, element);
        else element!.scrollIntoView({ block: "center", behavior: "instant" });
        // Scroll events and intersections come with the next frames.
        return this.watch.sleep(40);
      case "goto":
        return this.goTo(step.argument);
    }
  }

  private async click(element: Element): Promise<void> {
    const spot = spotOn(element);
    const link = ancestry(spot.hit).find((at) => is(at, "a"));
    if (link?.target === "_blank") this.notes.add(`The link opens ${link.href} in a new tab, which may be blocked.`);
    else if (link) this.watch.expect(link.href);
    await this.page.pointer.click(spot);
  }

  private fill(node: PageNode, element: Element, text: string): Promise<void> {
    // Only a field's own node says whether what is typed may be shown.
    if (!isField(element) && !isEditor(element)) {
      const fields = flatten(node.children).filter(({ handle }) => isField(handle));
      const hint = fields.length > 0 ? `, but holds ${lineOf(fields[0]!, 60)}` : "";
      throw refusal(`its target, ${lineOf(node, 60)}, takes no text${hint}`);
    }
    if (node.isSecret) this.page.passwords.remember(text);
    return fill(element, text);
  }

  /** A list that is not the browser's own is opened, and its option clicked. */
  private async select(step: Step, element: Element): Promise<void> {
    if (is(element, "select")) return choose(element, findOption(element, step.option!)!);
    const isOpen = element.matches("[aria-expanded=true], [role=listbox]");
    if (!isOpen) await this.click(element);
    await this.watch.flush();
    const pick: Step = { ...step, verb: "click", target: `option ${step.option}` };
    const option = await reach(pick, this.page.driver, this, () => this.watch.signal.aborted, "its option");
    if (option) await this.click(option.handle as Element);
  }

  private async goTo(address: string): Promise<void> {
    const url = URL.canParse(address, location.href) ? new URL(address, location.href) : undefined;
    if (url?.origin !== location.origin || url.protocol !== location.protocol) {
      throw refusal(
        `goto takes a path, or an address on ${location.origin}. Elsewhere the page would leave this session`,
      );
    }
    const isSamePage = url.hash !== "" && url.href.split("#")[0] === location.href.split("#")[0];
    const before = location.href;
    this.watch.expect(url.href);
    location.assign(url);
    // A router may take the navigation over.
    if (!isSamePage && location.href === before && !this.watch.signal.aborted) await this.watch.sleep(DEPARTURE_MS);
  }

  private followRoots(): void {
    for (const root of this.page.roots()) {
      if (this.followed.has(root) || this.watch.signal.aborted) continue;
      this.followed.add(root);
      this.watch.follow(root);
      root.addEventListener("invalid", ({ target }) => this.noteInvalid(target as HTMLInputElement), {
        capture: true,
        signal: this.watch.signal,
      });
      const view = (root as Document).defaultView;
      if (view) this.answerDialogs(view);
    }
  }

  /** The browser's own bubble is no part of the page. */
  private noteInvalid(field: HTMLInputElement): void {
    const node = readElement(field, this.page.passwords);
    const cause = node.isSecret && !field.validity.valueMissing ? "its value breaks a rule" : field.validationMessage;
    this.notes.add(`${lineOf({ ...node, value: undefined, states: [] }, 60)} is invalid: ${cause}`);
  }

  /** A native dialog would stop the page until a person came. */
  private answerDialogs(view: Window): void {
    for (const kind of ["alert", "confirm", "prompt"] as const) {
      const answer = (_: unknown, [message = "", preset = ""]: unknown[]) => {
        const { accept = false, text = String(preset), verb } = this.step ?? {};
        const outcome = accept ? "was accepted" : "was dismissed. To accept it, give the step accept: true";
        this.notes.add(
          `${kind}(${abridge(squeeze(String(message)), 100)}) ${kind === "alert" ? "was shown" : outcome}.`,
        );
        if (kind === "prompt") return accept ? (verb === "fill" ? String(preset) : text) : null;
        return kind === "confirm" ? accept : undefined;
      };
      this.undo.push(borrow(view, kind, answer));
    }
  }

  private name(element: Element): string {
    const dialog = ancestry(element).find((at) => at.matches("dialog, [role$=dialog]"));
    const [first] = flatten([readElement(dialog ?? element, this.page.passwords)]).filter(({ name }) => name);
    const tag =
      element.localName + (element.id ? `#${element.id}` : element.classList[0] ? `.${element.classList[0]}` : "");
    return abridge(tag, 60) + (first ? ` (${lineOf(first, 60)})` : "");
  }
}

function spotOn(element: Element): Spot {
  const found = aim(element);
  if ("hit" in found) return found;
  throw refusal("its target moved out of reach");
}

/** One line of an outline may hold the text of many elements. A target that names part of it means that part. */
function elementFor({ target = "", verb }: Step, { handle, role }: PageNode): Element {
  const wanted = squeeze(target.split(" > ").pop()!)
    .toLowerCase()
    .replace(/^text /, "");
  if ((verb !== "click" && verb !== "hover") || !["text", "row", "listitem"].includes(role)) return handle;
  const holds = (element: Element) => squeeze(element.textContent ?? "").toLowerCase() === wanted;
  return descendants(handle).find((element) => holds(element) && isRendered(element)) ?? handle;
}
