"""The sample shop's page, tested with pytest-playwright. See docs/2-guides/python-testing.md."""

from playwright.sync_api import Page

from appduct.client import Client


def test_a_tool_fills_the_cart(page: Page, appduct_page: Client):
    page.goto("/")
    appduct_page.call("add_item", {"sku": "B2", "quantity": 2})
    assert page.inner_text("#status") == "Added 2 of B2"
    assert [event.payload for event in appduct_page.events().events] == [{"sku": "B2", "quantity": 2}]


def test_an_empty_cart_makes_no_order(page: Page, appduct_page: Client):
    page.goto("/")
    with (
        appduct_page.expect_no_event("checkout_completed", timeout_ms=1),
        appduct_page.expect_events(["cart.cleared", "checkout_failed"]) as seen,
    ):
        appduct_page.call("clear_cart")
        page.click("#checkout")
    assert seen.event.payload == {"reason": "The cart is empty."}
