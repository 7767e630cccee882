import { defineConfig } from "vitest/config";

export default defineConfig({
  resolve: { tsconfigPaths: true },
  test: {
    maxWorkers: 2,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000 } },
    projects: [
      { extends: true, test: { name: "unit", include: ["test/*.test.{ts,tsx}"] } },
      {
        extends: true,
        test: { name: "e2e", include: ["test/e2e/*.test.ts"], globalSetup: "test/support/install-package.ts" },
      },
      {
        extends: true,
        test: { name: "guest", include: ["test/guest/*.test.ts"], globalSetup: "test/support/install-package.ts" },
      },
    ],
  },
});
