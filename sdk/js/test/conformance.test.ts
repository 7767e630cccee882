import { test } from "vitest";
import { cases } from "./conformance/cases";

for (const { name, run } of cases) test(name, run);
