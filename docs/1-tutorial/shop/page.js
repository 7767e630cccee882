const form = document.querySelector("form");
const status = document.querySelector("[role=status]");

export async function order(country) {
  const response = await fetch("/api/order", { method: "POST", body: JSON.stringify({ country }) });
  if (!response.ok) {
    status.textContent = "Something went wrong";
    return;
  }
  const placed = await response.json();
  status.textContent = `Ordered. You pay ${placed.total} euros`;
  dispatchEvent(new CustomEvent("ordered", { detail: placed }));
}

form.onsubmit = (event) => {
  event.preventDefault();
  order(form.country.value);
};
