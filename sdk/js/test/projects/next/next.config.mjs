import { withAppduct } from "appduct/next";

export default withAppduct({ allowedDevOrigins: ["**.shop.test"], experimental: { agentUpgrade: false } });
