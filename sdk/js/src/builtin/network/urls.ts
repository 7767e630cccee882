import { matches } from "../../core/wildcard";
import { safely } from "../../observe/hooks";

export const URL_PATTERN = { type: "string", minLength: 1, maxLength: 2048 };

export function absolute(url: string): string {
  return (typeof document === "object" && safely(() => new URL(url, document.baseURI).href)) || url;
}

/** A pattern may leave out the origin, and the query. */
export function urlMatches(pattern: string, url: string): boolean {
  const whole = absolute(url).replace(/#.*/, "");
  const forms = [whole, whole.replace(/^\w+:\/\/[^/?]*\/?/, "/"), url];
  return forms.some((form) => matches(pattern, form) || matches(pattern, form.replace(/\?.*/, "")));
}
