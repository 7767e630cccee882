// It adds a listener late, removes it, and is then killed in a busy moment.
// Ends: SIGTERM
// Logs: heard SIGTERM
import { once } from "node:events";

const work = setInterval(() => {}, 1000);
console.log(["SIGINT", "SIGTERM", "SIGHUP", "SIGUSR2"].map((signal) => process.listenerCount(signal)));
setImmediate(() => process.kill(process.pid));
console.log("heard", (await once(process, "SIGTERM"))[0]);
process.kill(process.pid);
console.log("outlived it");
clearInterval(work);
