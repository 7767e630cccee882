import { DevSettings, TurboModuleRegistry } from "react-native";
import { dial } from "./dial";
import { metroServer } from "./metro-server";
import { metroTools } from "./metro-tools";
import { loadTools } from "./tools-file";

const sourceCode = TurboModuleRegistry.get<{ getConstants(): { scriptURL: string | null } }>("SourceCode");
// A development bundle that is built into the app has a file's URL, and no server.
const server = /^https?:\/\/[^/]+\//.exec(sourceCode?.getConstants().scriptURL ?? "")?.[0];
const tools = metroTools(() => DevSettings.reload());
// The tools import the app's modules, so they wait until the bundle has run its entry.
const loading = Object.keys(tools).length > 0 ? Promise.resolve(tools).then(loadTools) : undefined;
if (server) dial(server, APPDUCT_PRELUDE.observe, metroServer(server, APPDUCT_PRELUDE.root), loading);
