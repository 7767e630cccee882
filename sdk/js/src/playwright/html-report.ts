// The page that a failed test gets, for a person to open or send on.
import type { TestInfo } from "@playwright/test";
import { Channel } from "../client/channel";

const LONGEST_EXPORT_MS = 10_000;

/** It attaches nothing if the `appduct` command cannot make one, since the test has its own failure to tell. */
export async function attachHtmlReport(testInfo: TestInfo, selector: string): Promise<void> {
  const channel = new Channel();
  const signal = AbortSignal.timeout(LONGEST_EXPORT_MS);
  const path = testInfo.outputPath("appduct.html");
  try {
    // The command would start a daemon that someone has stopped.
    await channel.request("sessions.describe", { selector }, { start: false, signal });
    const { failure } = await channel.locator.run(["export", selector, "--out", path, "--force"], signal);
    if (!failure) await testInfo.attach("appduct report", { path, contentType: "text/html" });
  } catch {
    return;
  } finally {
    channel.close();
  }
}
