import type { Checked, EventDeclaration, Schema } from "../types";
import { messageOf } from "./errors";
import { check, describeIssues } from "./schema";
import { whenReady } from "./when-ready";

/** The development checks on a posted event. */
export function warnAboutPost(
  name: string,
  payload: unknown,
  declaration: EventDeclaration<Schema> | undefined,
  warn: (message: string) => void,
): void {
  if (!declaration)
    return warn(`Event "${name}" is not declared, so agents cannot list it. Declare it with registerEvent.`);
  const schema = declaration.payloadSchema;
  if (!schema) return;
  const fails = (why: string) => warn(`The payload of event "${name}" fails its schema: ${why}`);
  whenReady<Checked<unknown>>(
    () => check(schema, payload),
    (checked) => checked.issues && fails(describeIssues(checked.issues)),
    (thrown) => fails(messageOf(thrown)),
  );
}
