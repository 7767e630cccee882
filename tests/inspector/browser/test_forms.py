"""Forms for the schemas that real types make, and calls made from them."""

import datetime
import decimal
import json
import uuid

import pydantic
from playwright.sync_api import expect

from appduct.app import App
from tests.inspector.browser.pages import block, button, open_tool
from tests.support.raw_app import tool


class Paging(pydantic.BaseModel):
    limit: int = 10
    start: int = 0


class Options(pydantic.BaseModel):
    paging: Paging


class Booking(pydantic.BaseModel):
    day: datetime.date
    guest: uuid.UUID
    price: decimal.Decimal
    seats: int | None
    note: str


def test_a_form_says_what_it_takes_and_sends_only_what_was_typed(daemon, visit, check_access):
    got = []
    with App(model="Shop", dev=True) as app:

        @app.tool
        def search(query: str, options: Options | None = None) -> None:
            """Searches."""
            got.append((query, options))

        @app.tool
        def browse(paging: Paging = Paging(limit=5, start=2)) -> None:  # noqa: B008
            """Browses."""

        @app.tool
        def book(booking: Booking, fee: decimal.Decimal) -> None:
            """Books."""
            got.append((booking, fee))

        app.connect()
        page = visit("Tools")

        def call(name="Call"):
            button(page, name).click()
            expect(page.locator(".standing .badge")).to_have_text("ok")
            return got.pop()

        open_tool(page, "search")
        page.get_by_label("query").fill("tea")
        assert call() == ("tea", None)

        open_tool(page, "browse")
        expect(page.get_by_label("limit")).to_have_attribute("placeholder", "Default: 5")
        page.get_by_label("start").fill("1")
        expect(page.get_by_label("limit")).to_have_attribute("placeholder", "Default: 10")

        open_tool(page, "book")
        guest = uuid.UUID(int=7)
        typed = {
            "day date · such as 2": "2031-02-03",
            "guest uuid": str(guest),
            "price": "1.10",
            "fee": "2.50",
        }
        for label, text in typed.items():
            page.get_by_label(label).fill(text)
        expect(page.get_by_label("seats integer or null")).to_be_visible()
        page.get_by_role("checkbox", name="null").check()
        page.get_by_label("note").fill("one")
        page.keyboard.press("Shift+Enter")
        page.keyboard.type("two")
        for view in "JSON", "Form":
            button(page, view).click()
        check_access()
        booking, fee = call()
        assert (str(booking.price), str(fee)) == ("1.10", "2.50")
        assert booking == Booking(day="2031-02-03", guest=guest, price="1.10", seats=None, note="one\ntwo")


def test_a_double_click_is_one_call_and_other_forms_do_not_push_it_out(daemon, raw_app, visit):
    schema = {"properties": {"word": {"type": "string"}}}
    app = raw_app(daemon).claim(run="r1")
    app.declare([tool(f"t{number}", input_schema=schema, timeout_ms=600_000) for number in range(10)])
    page = visit("Tools")
    open_tool(page, "t0")
    button(page, "Call").click()
    app.answer("quick")
    button(page, "Call again").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.get_by_label("word").fill("second")
    page.keyboard.press("Enter")
    call = app.receive()
    assert call["args"] == {"word": "second"}

    app.send("tool_call_progress", id=call["id"], message="Half way")
    for number in range(1, 10):
        open_tool(page, f"t{number}")
        page.get_by_label("word").fill("other")
    open_tool(page, "t0")
    expect(page.get_by_label("word")).to_have_value("second")
    expect(page.get_by_text("Half way")).to_be_visible()
    button(page, "Cancel").click()
    assert app.receive().items() >= {"type": "tool_cancel", "id": call["id"]}.items()


def test_in_a_small_window_an_error_and_a_dialogs_title_are_in_view(start_daemon, raw_app, visit):
    daemon = start_daemon(policy={"destructive": "prompt"})
    wipe = tool("wipe", input_schema={"additionalProperties": True}, annotations={"destructiveHint": True})
    raw_app(daemon).claim().declare([wipe])
    page = visit("Tools")
    page.set_viewport_size({"width": 800, "height": 600})
    open_tool(page, "wipe")
    long = json.dumps({f"key{number}": number for number in range(80)}, indent=1)
    page.get_by_label("The args as JSON").fill(long[:-1])
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("The input is not JSON")).to_be_in_viewport(ratio=1)
    page.get_by_label("The args as JSON").fill(long)
    page.keyboard.press("Control+Enter")
    for shown in page.get_by_role("heading", name="Allow wipe?"), button(page, "Decline"):
        expect(shown).to_be_in_viewport(ratio=1)
    expect(block(page, "the args")).to_contain_text("key79")
