// Each listener runs once, whatever is still to be sent.
// Logs: beforeExit
process.on("beforeExit", () => console.log("beforeExit"));
process.on("exit", () => console.log("exit"));
for (let line = 0; line < 3; line++) console.log("again");
