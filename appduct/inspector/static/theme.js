// The light and the dark theme.

import { byId, fill, icon } from "./dom.js";

/** The theme is the system's, until one is chosen.
 * @param {boolean} [choseDark] @param {(isDark: boolean) => void} [onChoice] */
export function offerThemes(choseDark, onChoice) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => choseDark ?? system.matches;
  const apply = () => {
    document.documentElement.dataset.theme = isDark() ? "dark" : "light";
    byId("theme").title = byId("theme").ariaLabel = `Use the ${isDark() ? "light" : "dark"} theme`;
    fill(byId("theme"), icon(isDark() ? "sun" : "moon"));
  };
  byId("theme").onclick = () => {
    choseDark = !isDark();
    onChoice?.(choseDark);
    apply();
  };
  system.onchange = apply;
  apply();
}
