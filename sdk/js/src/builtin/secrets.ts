import type { Driver, View } from "./driver";
import { HIDDEN, squeeze, type OutlineNode } from "./outline";

/** A field with such a name holds a secret, whatever its type. */
export const SECRET_NAME =
  /pass[ _-]?(word|wd|code|phrase)|secret|api[ _-]?key|(^|[^a-z])(pwd|pin|otp|cv[cv]|token)([^a-z]|$)/i;
/** Hiding a shorter one would mangle ordinary words, and so give it away. */
const SHORTEST_SECRET = 4;

/** Gives a function that hides the driver's secrets in any text. */
export function secretHider(driver: Driver): (text: string) => string {
  const secrets = (driver.secrets?.() ?? [])
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .flatMap((secret) => [secret, squeeze(secret), ...asInAddresses(secret)])
    .filter(Boolean)
    .sort((a, b) => b.length - a.length);
  return (text) => secrets.reduce((rest, secret) => rest.split(secret).join(HIDDEN), text);
}

/** A form that is sent with GET puts its fields in the address. */
function asInAddresses(secret: string): string[] {
  const encoded = encodeURIComponent(secret.replace(/[\ud800-\udfff]+/g, (run) => (run.length % 2 ? "" : run)));
  const escape = (char: string) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`;
  return [encoded, encoded.replace(/%20/g, "+").replace(/[!'()~]/g, escape)];
}

/** Before printing, which may cut a secret in two. */
export function withoutSecrets(nodes: readonly OutlineNode[], hide: (text: string) => string): OutlineNode[] {
  return nodes.map((node) => ({
    ...node,
    name: hide(node.name),
    value: node.value && hide(node.value),
    children: withoutSecrets(node.children, hide),
  }));
}

/** The screen, with no secret in it, even one that the app prints as text. */
export function lookSafely(driver: Driver): View {
  const { url, title, nodes, isModal } = driver.look();
  const hide = secretHider(driver);
  return { url: url && hide(url), title: title && hide(title), nodes: withoutSecrets(nodes, hide), isModal };
}
