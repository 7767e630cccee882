// The probe as a program. It connects with the link in LINK, or else by itself, and runs until it is stopped.
import "./probe.mjs";
import { connect } from "appduct";

process.on("SIGTERM", () => process.exit());
setInterval(() => undefined, 60_000);
await connect(process.env.LINK || { alias: process.env.ALIAS });
