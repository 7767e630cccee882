"""A small shop to try appduct on, and an example of the SDK."""

import itertools
import threading
from typing import Annotated, Literal, TypedDict

from msgspec import Meta

from appduct.app import App

PAYMENT_SECONDS = 0.3

Sku = Annotated[str, Meta(description="A product's sku, from list_products.")]
Quantity = Annotated[int, Meta(ge=1, le=99)]


class Product(TypedDict):
    sku: str
    name: str
    priceCents: int


class CartLine(TypedDict):
    sku: str
    quantity: int


class Cart(TypedDict):
    items: list[CartLine]
    totalCents: int


class CheckoutStarted(TypedDict):
    status: Literal["processing"]


class CheckoutCompleted(TypedDict):
    orderId: str


class CheckoutFailed(TypedDict):
    reason: Literal["card_declined"]


class CartCleared(TypedDict):
    removed: int


PRODUCTS = {
    sku: Product(sku=sku, name=name, priceCents=price)
    for sku, name, price in [
        ("A1", "Espresso beans", 1450),
        ("B2", "Enamel mug", 900),
        ("C3", "Hand grinder", 3900),
    ]
}


def build_shop() -> App:
    """A shop that is ready to connect. Its cart starts with one item, so that it can check out."""
    app = App(model="Demo Shop", dev=True)
    quantities = {"A1": 1}
    order_numbers = itertools.count(1001)
    # Plain handlers run concurrently, each on a thread of its own.
    lock = threading.RLock()

    app.register_event("cart.item_added", "A product went into the cart.", CartLine)
    app.register_event("cart.item_removed", "A product was taken out of the cart.", CartLine)
    app.register_event("cart.cleared", "clear_cart emptied the cart.", CartCleared)
    app.register_event(
        "checkout_completed", "The payment went through and the order exists.", CheckoutCompleted
    )
    app.register_event(
        "checkout_failed", "The payment failed. The items are back in the cart.", CheckoutFailed
    )

    @app.tool(group="catalog", annotations={"readOnlyHint": True})
    def list_products() -> list[Product]:
        """List what the shop sells."""
        return list(PRODUCTS.values())

    @app.tool(group="cart", annotations={"readOnlyHint": True})
    def get_cart() -> Cart:
        """Show the cart and its total."""
        with lock:
            return {
                "items": [{"sku": sku, "quantity": quantity} for sku, quantity in quantities.items()],
                "totalCents": sum(PRODUCTS[sku]["priceCents"] * count for sku, count in quantities.items()),
            }

    @app.tool(group="cart")
    def add_item(sku: Sku, quantity: Quantity = 1) -> Cart:
        """Put a product in the cart. Posts cart.item_added."""
        if sku not in PRODUCTS:
            raise ValueError(f"No product has the sku {sku!r}. The shop sells {', '.join(PRODUCTS)}.")
        with lock:
            quantities[sku] = quantities.get(sku, 0) + quantity
            app.post_event("cart.item_added", {"sku": sku, "quantity": quantity})
            return get_cart()

    @app.tool(group="cart")
    def remove_item(sku: Sku) -> Cart:
        """Take a product out of the cart. Posts cart.item_removed."""
        with lock:
            if sku not in quantities:
                raise ValueError(f"The cart holds no {sku!r}.")
            app.post_event("cart.item_removed", {"sku": sku, "quantity": quantities.pop(sku)})
            return get_cart()

    @app.tool(group="cart", annotations={"destructiveHint": True, "idempotentHint": True})
    def clear_cart() -> Cart:
        """Empty the cart. Posts cart.cleared."""
        with lock:
            app.post_event("cart.cleared", {"removed": sum(quantities.values())})
            quantities.clear()
            return get_cart()

    @app.tool(group="orders")
    def checkout(card: Literal["valid", "declined"] = "valid") -> CheckoutStarted:
        """Start paying for the cart. The outcome follows as checkout_completed or checkout_failed."""
        with lock:
            if not quantities:
                raise ValueError("The cart is empty. Call add_item first.")
            ordered = quantities.copy()
            quantities.clear()
        payment = threading.Timer(PAYMENT_SECONDS, settle, (ordered, card))
        payment.start()
        return {"status": "processing"}

    def settle(ordered: dict[str, int], card: str) -> None:
        with lock:
            if card == "valid":
                app.post_event("checkout_completed", {"orderId": f"order-{next(order_numbers)}"})
                return
            for sku, quantity in ordered.items():
                quantities[sku] = quantities.get(sku, 0) + quantity
            app.post_event("checkout_failed", {"reason": "card_declined"})

    return app
