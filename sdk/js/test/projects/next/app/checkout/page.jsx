"use client";
import { useEffect, useState } from "react";

export default function Checkout() {
  const [isHydrated, setHydrated] = useState(false);
  useEffect(() => setHydrated(true), []);
  return isHydrated && <button onClick={() => fetch("api/checkout", { method: "POST", body: "{}" })}>Pay</button>;
}
