import pytest

from appduct.app.shop import build_shop
from appduct.protocol.signature import event_signature
from tests.support.daemon import RpcError


@pytest.fixture
def shop(daemon, caplog):
    """Calls a tool of a fresh shop."""
    with build_shop() as app:
        app.connect()
        yield lambda name, **args: daemon.call("tools.call", name=name, args=args)["result"]
    assert caplog.get_records("call") == [], "every event is declared and fits its schema"


def test_a_fresh_shop_checks_out(daemon, shop):
    assert shop("checkout") == {"status": "processing"}
    event = daemon.call("events.wait", name="checkout_*")["event"]
    assert (event["alias"], event["data"]["payload"]) == ("demo-shop", {"orderId": "order-1001"})
    (declared,) = daemon.call("events.list", name=event["data"]["name"])["events"]
    assert event_signature(declared) == "checkout_completed { orderId: string }"
    with pytest.raises(RpcError, match="The cart is empty"):
        shop("checkout")


def test_a_declined_card_keeps_the_cart(daemon, shop):
    before = shop("get_cart")
    shop("checkout", card="declined")
    assert daemon.call("events.wait", name="checkout_*")["event"]["data"]["name"] == "checkout_failed"
    assert shop("get_cart") == before


def test_the_cart(daemon, shop):
    mug = shop("list_products")[1]
    assert shop("clear_cart") == {"items": [], "totalCents": 0}
    assert shop("add_item", sku=mug["sku"], quantity=3)["totalCents"] == 3 * mug["priceCents"]
    assert shop("remove_item", sku=mug["sku"])["items"] == []
    for name in ("add_item", "remove_item"):
        with pytest.raises(RpcError, match="nothing-like-it"):
            shop(name, sku="nothing-like-it")
    names = [event["data"]["name"] for event in daemon.call("events.since", name="cart.*")["events"]]
    assert names == ["cart.cleared", "cart.item_added", "cart.item_removed"]
