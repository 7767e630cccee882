<script>
  import { onMount } from "svelte";

  let isHydrated = $state(false);
  onMount(() => (isHydrated = true));
  const post = (url) => fetch(url, { method: "POST", body: "{}", headers: { "Content-Type": "application/json" } });
</script>

{#if isHydrated}
  <button onclick={() => post("/api/checkout")}>Pay</button>
  <button onclick={() => post("/express/checkout")}>Order</button>
{/if}
