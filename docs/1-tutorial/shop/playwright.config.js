export default {
  reporter: "list",
  use: {
    baseURL: "http://localhost:5173",
    launchOptions: { executablePath: process.env.APPDUCT_BROWSER },
  },
};
