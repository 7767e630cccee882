// One page is worked by a real mouse and keyboard with no appduct in it, and by `act`. It must not see a difference.
import { expect, test } from "vitest";
import { WorkingPage } from "../support/working-page";

const tab = new WorkingPage("chromium");

const PAGE = `<form id=order><input id=city aria-label=City><button id=pay>Pay</button></form><script>
  const seen = [];
  for (const type of "pointerdown mousedown focusin focusout pointerup mouseup click submit".split(" ")) {
    addEventListener(type, ({ target }) => seen.push(type + " " + target.id));
  }
  order.onsubmit = async (event) => {
    event.preventDefault();
    const answer = await fetch("/api/500/0?" + city.value);
    const timer = setTimeout(() => seen.push("never"), 50);
    clearTimeout(timer);
    setTimeout((text) => document.body.append(text), 20, await answer.text());
    answer.json();
  };
  function members() {
    const owners = [window, document, navigator, city, ...[HTMLElement, HTMLInputElement, Response, EventTarget].map((kind) => kind.prototype)];
    return owners.flatMap((owner) => Object.entries(Object.getOwnPropertyDescriptors(owner)).flatMap(([key, { value, get }]) => [key, value ?? get]));
  }
</script>`;

async function visit(work: () => Promise<unknown>) {
  const { page } = tab;
  const [said, requests]: [string[], string[]] = [[], []];
  page.on("console", (message) => void (/^\[vite\]|^Failed to load/.test(message.text()) || said.push(message.text())));
  page.on("pageerror", (error) => void said.push(String(error)));
  page.on("request", (request) => void (request.resourceType() === "fetch" && requests.push(request.url())));
  await page.evaluate("const before = members()");
  await work();
  await expect.poll(() => page.evaluate("document.body.innerText")).toContain("the bank");
  const patched = await page.evaluate(
    "members().filter((member, index) => !Object.is(member, before[index])).map(String)",
  );
  const [events, html] = [await page.evaluate("seen"), await page.evaluate("order.outerHTML")];
  // Our own source maps are fetched for the error's stack.
  return { said: [...said], requests: requests.filter((url) => url.includes("/api/")), patched, events, html };
}

test("a page sees the same from act as from a person, and is left as it was", async () => {
  await tab.show(PAGE);
  const worked = await visit(async () => {
    await tab.outline();
    await tab.act({ click: "City" }, { fill: "City", text: "Oslo" }, { click: "Pay" });
  });
  // The dev server adds nothing to a page that does not come from it.
  await tab.page.goto(`${tab.origin}/api/200/0`);
  await tab.page.setContent(PAGE);
  const alone = await visit(async () => {
    await tab.page.click("#city");
    await tab.page.keyboard.type("Oslo");
    await tab.page.click("#pay");
  });
  expect(worked).toEqual(alone);
  expect(alone.said).toContainEqual(expect.stringContaining("body stream already read"));
});
