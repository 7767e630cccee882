export default {
  testMatch: process.env.SPEC ?? "fixture.spec.js",
  fullyParallel: true,
  workers: 2,
  timeout: 120_000,
  use: { baseURL: process.env.ORIGIN, launchOptions: { executablePath: process.env.CHROMIUM } },
};
