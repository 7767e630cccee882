import type { CoreApi } from "./api";

/** A bundler may put several copies of the SDK in one process, as Next.js does. They meet under this global. */
export const SHARED_API = "appduct.client";

/** The function that a test runner exposes to its own page. */
export const TEST_LINK = "__APPDUCT_TEST_LINK__";

type Globals = Record<symbol, CoreApi | undefined>;

/** Undefined while the SDK is inert. */
export function sharedApi<Api extends CoreApi = CoreApi>(): Api | undefined {
  return (globalThis as Globals)[Symbol.for(SHARED_API)] as Api | undefined;
}

/** The process's one client, which the first copy to be loaded creates. */
export function shareApi<Api extends CoreApi>(create: () => Api): Api {
  return ((globalThis as Globals)[Symbol.for(SHARED_API)] ??= create()) as Api;
}
