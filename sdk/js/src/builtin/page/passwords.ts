import { HIDDEN } from "../outline";
import { SECRET_NAME } from "../secrets";
import { ancestry, isField, styleOf, type Field } from "./dom";

const SECRET_PURPOSE = /password|one-time-code|cc-(number|csc)/;
const MAX_TYPED = 100;

/** Knows which fields hold secrets, even after "Show password" has made them plain. */
export class Passwords {
  private readonly known = new WeakSet<Element>();
  private typed: string[] = [];
  /** Those that the latest look at the page met. */
  private fields = new Set<Field>();

  isSecret(element: Element, name: string): boolean {
    if (!isField(element)) return false;
    const isSecret =
      this.known.has(element) ||
      element.type === "password" ||
      SECRET_PURPOSE.test(element.getAttribute("autocomplete") ?? "") ||
      [name, element.name, element.id].some((text) => SECRET_NAME.test(text)) ||
      !["", "none"].includes(styleOf(element).getPropertyValue("-webkit-text-security"));
    if (isSecret) this.known.add(element);
    if (isSecret) this.fields.add(element);
    return isSecret;
  }

  /** Finds the fields that are out of sight too, since the app may print what they hold. */
  beginLook(): void {
    this.fields = new Set(Array.from(this.fields).filter((field) => field.isConnected));
    document.querySelectorAll("input[type=password]").forEach((field) => this.isSecret(field, ""));
  }

  remember(text: string): void {
    this.typed = [text, ...this.typed.filter((other) => other !== text)].slice(0, MAX_TYPED);
  }

  list(): string[] {
    return [...this.typed, ...Array.from(this.fields, ({ value }) => value)];
  }

  /** A name takes in the value of any other field inside the element or its label, however short. */
  hideEmbedded(name: string, element: Element): string {
    const labelledBy = element.getAttribute("aria-labelledby")?.split(" ") ?? [];
    for (const field of this.fields) {
      if (field === element || !field.value || !name.includes(field.value)) continue;
      const namesIt = (at: Element) =>
        at === element || (at as HTMLLabelElement).control === element || labelledBy.includes(at.id);
      if (ancestry(field).some(namesIt)) name = name.split(field.value).join(HIDDEN);
    }
    return name;
  }
}
