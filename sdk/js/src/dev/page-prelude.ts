import { dialFromPage } from "./dial";
import { metroServer } from "./metro-server";
import { metroTools } from "./metro-tools";

dialFromPage(
  "/",
  APPDUCT_PRELUDE.observe,
  metroServer("/", APPDUCT_PRELUDE.root),
  metroTools(() => location.reload()),
);
