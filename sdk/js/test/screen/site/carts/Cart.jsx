import { useState } from "react";

export default function Cart() {
  const [[quantity, setQuantity], [postcode, setPostcode]] = [useState(1), useState("")];
  const [[speed, setSpeed], [isGift, setGift], [isPaying, setPaying]] = [
    useState("Slow"),
    useState(false),
    useState(false),
  ];
  async function pay(event) {
    event.preventDefault();
    setPaying(true);
    if ((await fetch("/api/500/20", { method: "POST" })).ok) setPaying(false);
  }
  return (
    <form onSubmit={pay}>
      <h1>Cart</h1>
      <ul>
        <li>
          Tea × {quantity}{" "}
          <button type="button" onClick={() => setQuantity(quantity + 1)}>
            More
          </button>
        </li>
      </ul>
      <p>
        Total: <b>4</b>
      </p>
      <label>
        Postcode <input value={postcode} onChange={(event) => setPostcode(event.target.value)} />
      </label>
      <label>
        Speed{" "}
        <select value={speed} onChange={(event) => setSpeed(event.target.value)}>
          <option>Slow</option>
          <option>Fast</option>
        </select>
      </label>
      <label>
        <input type="checkbox" checked={isGift} onChange={(event) => setGift(event.target.checked)} /> Gift
      </label>
      <p>{`${speed} ${isGift ? "gift" : "parcel"} to ${postcode}`}</p>
      <button disabled={isPaying}>Pay</button>
      {isPaying && <p role="status">Paying</p>}
    </form>
  );
}
