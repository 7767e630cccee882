import { useState } from "react";
import { items, postOrder } from "../shop.js";

export default function Cart() {
  const [name, setName] = useState("");
  const [postcode, setPostcode] = useState("");
  const [outcome, setOutcome] = useState("");
  const total = items.reduce((sum, item) => sum + item.price, 0);

  async function pay(event) {
    event.preventDefault();
    setOutcome("paying");
    const response = await postOrder({ name, postcode, total });
    const { error } = await response.json();
    if (response.ok) setOutcome(error ?? "Thank you");
  }

  return (
    <form onSubmit={pay}>
      <h1>Cart</h1>
      <ul>
        {items.map((item) => (
          <li key={item.name}>{`${item.name}: ${item.quantity} at $${item.price}`}</li>
        ))}
      </ul>
      <p>{`Total: $${total}`}</p>
      <label>
        Name <input value={name} onChange={(event) => setName(event.target.value)} />
      </label>
      <label>
        Postcode <input value={postcode} onChange={(event) => setPostcode(event.target.value)} />
      </label>
      <button>Pay</button>
      {outcome === "paying" ? <progress aria-label="Paying" /> : outcome && <p role="alert">{outcome}</p>}
    </form>
  );
}
