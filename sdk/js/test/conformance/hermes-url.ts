// The package's build gives this to the validator's library, which needs it as it loads.
import { URL } from "../../src/validator/url";

Object.assign(globalThis, { URL });
