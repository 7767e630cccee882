import type { Checked, EventDeclaration, Schema } from "../types";
import type { Client } from "./client";
import { messageOf } from "./errors";
import { check, describeIssues } from "./schema";
import { whenReady } from "./when-ready";

/** The development checks on a posted event. */
export function warnAboutPost(
  name: string,
  payload: unknown,
  declaration: EventDeclaration<Schema> | undefined,
  { warn, host }: Client,
): void {
  if (!declaration)
    return warn(`Event "${name}" is not declared, so agents cannot list it. Declare it with registerEvent.`);
  const schema = declaration.payloadSchema;
  if (!schema) return;
  const warnThat = (problem: string) => warn(`The payload of event "${name}" ${problem}`);
  whenReady<Checked<unknown>>(
    () => check(schema, payload, host),
    (checked) => checked.issues && warnThat(`fails its schema: ${describeIssues(checked.issues)}`),
    (thrown) => warnThat(`could not be checked: ${messageOf(thrown)}`),
  );
}
