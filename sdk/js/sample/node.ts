import { configure, connect, disconnect, getState, onError, onStateChange } from "appduct";
import { registerShop } from "./register";
import { createShop } from "./shop";

function fail(message: string): void {
  console.error(message);
  process.exitCode = 1;
}

configure({ device: { model: "JS Shop" } });
registerShop(createShop(console.log));
onError((error) => fail(error.message));
onStateChange((state) => console.log(`Session: ${state}`));
process.once("SIGINT", disconnect).once("SIGTERM", disconnect);

const link = process.env.LINK;
if (getState() === "inert") fail("The SDK is inert, because NODE_ENV is production.");
else if (link) void connect(link);
else fail("Set LINK to a link from `appduct sessions link`.");
