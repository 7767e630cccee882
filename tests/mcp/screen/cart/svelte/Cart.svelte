<script>
  import { items, postOrder } from "../shop.js";

  let name = $state("");
  let postcode = $state("");
  let outcome = $state("");
  const total = items.reduce((sum, item) => sum + item.price, 0);

  async function pay(event) {
    event.preventDefault();
    outcome = "paying";
    const response = await postOrder({ name, postcode, total });
    const { error } = await response.json();
    if (response.ok) outcome = error ?? "Thank you";
  }
</script>

<form onsubmit={pay}>
  <h1>Cart</h1>
  <ul>
    {#each items as item (item.name)}
      <li>{item.name}: {item.quantity} at ${item.price}</li>
    {/each}
  </ul>
  <p>Total: ${total}</p>
  <label>Name <input bind:value={name} /></label>
  <label>Postcode <input bind:value={postcode} /></label>
  <button>Pay</button>
  {#if outcome === "paying"}
    <progress aria-label="Paying"></progress>
  {:else if outcome}
    <p role="alert">{outcome}</p>
  {/if}
</form>
