<script>
  let quantity = $state(1);
  let postcode = $state("");
  let speed = $state("Slow");
  let isGift = $state(false);
  let isPaying = $state(false);
  async function pay(event) {
    event.preventDefault();
    isPaying = true;
    if ((await fetch("/api/500/20", { method: "POST" })).ok) isPaying = false;
  }
</script>

<form onsubmit={pay}>
  <h1>Cart</h1>
  <ul>
    <li>Tea × {quantity} <button type="button" onclick={() => quantity++}>More</button></li>
  </ul>
  <p>Total: <b>4</b></p>
  <label>Postcode <input bind:value={postcode} /></label>
  <label>Speed <select bind:value={speed}><option>Slow</option><option>Fast</option></select></label>
  <label><input type="checkbox" bind:checked={isGift} /> Gift</label>
  <p>{speed} {isGift ? "gift" : "parcel"} to {postcode}</p>
  <button disabled={isPaying}>Pay</button>
  {#if isPaying}<p role="status">Paying</p>{/if}
</form>
