<script>
  // The effect logs what it later changes, and must run once.
  // Logs: items [] Map {"a": 1} 1970-01-01T00:00:00.000Z http://shop.test/
  import { SvelteDate, SvelteMap, SvelteURL } from "svelte/reactivity";

  const items = $state([]);
  const [byId, date, url] = [new SvelteMap([["a", 1]]), new SvelteDate(0), new SvelteURL("http://shop.test/")];
  // Svelte rewrites a call that is spelt console.log, and reads its arguments itself.
  const { log } = console;
  let begun = 0;
  $effect(() => {
    log("items", items, byId, date, url);
    if (++begun > 3) return;
    fetch(`${API}/ok`).then(() => {
      items.push("row");
      byId.set("b", 2);
      date.setTime(1);
      url.pathname = "/cart";
      setTimeout(() => log("done"), 100);
    });
  });
</script>

{items}
