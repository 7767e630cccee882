// Ctrl-C reaches the script and its first step.
// Ends: SIGINT
// Logs: step 1
import { execSync } from "node:child_process";

for (const [index, step] of [`kill -INT ${process.pid} $$`, "true", "true"].entries()) {
  console.log(`step ${index + 1}`);
  try {
    execSync(step);
  } catch {
    console.log("failed");
  }
}
