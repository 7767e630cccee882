import { safely } from "./hooks";
import type { Observer } from "./observer";

/** What an event and a report both say, though they spell the blocked address differently. */
type Violation = Partial<SecurityPolicyViolationEvent> & { blockedURL?: string };

function describe({ blockedURI, blockedURL, effectiveDirective, disposition }: Violation): string {
  const blocked = blockedURI ?? blockedURL;
  const verb = disposition === "report" ? "would block" : "blocked";
  return `The Content-Security-Policy's ${effectiveDirective} ${verb} ${blocked === "inline" ? "inline code" : blocked}`;
}

/** The page's own inline scripts may be blocked before the SDK starts, which only a report can tell. */
function earlierViolations(): Violation[] {
  const reports = new ReportingObserver(() => undefined, { types: ["csp-violation"], buffered: true });
  reports.observe();
  const violations = reports.takeRecords().map(({ body }) => body as Violation);
  reports.disconnect();
  return violations;
}

export function watchContentPolicy(observer: Observer): void {
  const keyOf = (violation: Violation) => `${describe(violation)} ${violation.lineNumber ?? 0}`;
  function record(violation: Violation): void {
    const { disposition, sourceFile, lineNumber, columnNumber } = violation;
    const level = disposition === "report" ? "warn" : "error";
    const place = sourceFile && lineNumber ? [`at ${sourceFile}:${lineNumber}:${columnNumber || 1}`] : [];
    observer.record({ name: "error.csp", level, message: describe(violation) }, place);
  }
  const earlier = safely(earlierViolations) ?? [];
  earlier.forEach(record);
  // Their events may still be on the way.
  const recorded = new Set(earlier.map(keyOf));
  observer.client.host.clock.after(0, () => recorded.clear());
  addEventListener("securitypolicyviolation", (event) => recorded.delete(keyOf(event)) || record(event), true);
}
