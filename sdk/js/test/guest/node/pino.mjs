// Logs: Could not charge RangeError: no stock {"order": 7, "card": "[Redacted]"}
// Logs: ready
import pino from "pino";

const logger = pino({ base: null, timestamp: false, redact: ["card"] }, pino.destination({ sync: true }));
const err = new RangeError("no stock");
err.stack = "RangeError: no stock\n    at charge (/shop/pay.js:3:9)";
logger.child({ order: 7 }).error({ err, card: "4242" }, "Could not charge");
logger.debug("below its level");
logger.info("ready");
