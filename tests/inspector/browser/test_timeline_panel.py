import re
import time

from playwright.sync_api import expect

from appduct.app import App
from tests.inspector.browser.pages import block, button, log, post, rows
from tests.support.raw_app import tool


def names(page):
    return rows(page).locator(".name")


def test_everything_shows_in_order_and_can_be_filtered_paused_and_opened(
    daemon, raw_app, visit, check_access
):
    page, frames = visit("Timeline"), []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
    page.reload()
    app = raw_app(daemon).claim(run="r1").declare([tool("pay")])
    post(app, 1, ("cart.added", {"id": 9007199254740993}))
    call = daemon.rpc.send(
        "tools.call", name="pay", args={"sku": 12345678901234567890, "password": "hidden-one"}, caller="mcp"
    )
    sent = app.receive()
    expect(rows(page).last).to_contain_text("running")
    log(app, 1, "error", "Out of stock", stack=["pay (cart.ts:12:7)"])
    app.send("tool_result", id=sent["id"], result={"token": "hidden-two", "order": "o-7"})
    daemon.rpc.result(call)
    app.leave(4000)
    app.resume(run="r2").declare()
    post(app, 1, ("cart.large", "x" * 5000 + "end"))

    story = [
        "cart.added",
        "pay",
        "console",
        "Gap in events and logs",
        re.compile("run 2"),
        "cart.large",
    ]
    expect(names(page)).to_have_text(story)
    expect(rows(page).nth(1)).to_contain_text(re.compile(r"mcpok[\d.]+ m?s"))
    expect(page.get_by_role("img", name="1 call, 2 events, 1 log, 1 problem")).to_be_visible()
    page.reload()
    expect(names(page)).to_have_text(story)

    page.get_by_role("listbox").press("Home")
    expect(block(page, "the payload")).to_contain_text("9007199254740993")
    page.keyboard.press("ArrowDown")
    expect(page.get_by_label("Row details")).to_contain_text("an agent, over MCP")
    expect(block(page, "the args")).to_contain_text('12345678901234567890, "password": "[redacted]"')
    expect(block(page, "the result")).to_contain_text("o-7")
    expect(block(page, "the problems")).to_contain_text("Out of stock")
    expect(block(page, "the command")).to_contain_text(re.compile("tools call .* pay --input"))
    page.keyboard.press("ArrowDown")
    expect(block(page, "the stack")).to_have_text("pay (cart.ts:12:7)")
    check_access()
    page.keyboard.press("End")
    expect(block(page, "the payload")).to_contain_text('xend"')
    page.keyboard.press("Escape")
    expect(page.get_by_label("Row details")).to_be_hidden()
    assert "cart.added" in str(frames) and "hidden-" not in str(frames)

    marks = story[3:5]
    # The last is in a payload, past the start that a row holds.
    for text, found in (
        ("OUT OF", ["pay", "console", *marks]),
        ("xend", [*marks, "cart.large"]),
        ("(", ["pay", "console", *marks]),
    ):
        page.get_by_label("Search").fill(text)
        expect(names(page)).to_have_text(found)
    page.get_by_label("Search").fill("")
    page.get_by_label("Filter by name").fill("cart")
    expect(names(page)).to_have_text(marks)
    expect(page.locator(".row.relaunch .time")).to_have_text(re.compile(r"\d\d:\d\d"))
    assert page.locator(".remark").bounding_box()["y"] > rows(page).last.bounding_box()["y"]
    button(page, "Try *cart*").click()
    expect(names(page)).to_have_text(["cart.added", *marks, "cart.large"])
    page.get_by_label("Filter by name").fill("")
    button(page, "Events").click()
    expect(names(page)).to_have_count(4)
    button(page, "Problems only").click()
    expect(names(page)).to_have_text(["pay", "console", *marks])

    button(page, "Pause").click()
    log(app, 1, "warn", "Later")
    expect(page.get_by_text("Paused, with 1 new")).to_be_visible()
    expect(rows(page)).to_have_count(4)
    button(page, "Resume").click()
    expect(rows(page).last).to_contain_text("Later")


def test_it_goes_on_through_a_crash_of_the_daemon_with_nothing_lost_or_doubled(daemon, visit):
    page = visit("Timeline")
    with App(model="Shop", dev=True) as app:
        app.connect()
        app.post_event("before")
        events = page.locator(".row.event .name")
        expect(events).to_have_text(["before"])
        daemon.kill()
        app.post_event("during")
        expect(page.locator("#link")).to_have_text("No daemon")
        expect(events).to_have_text(["before"])
        daemon.start()
        app.post_event("after")
        expect(events).to_have_text(["before", "during", "after"])
        expect(page.get_by_role("alert")).to_be_empty()


def test_a_flood_is_held_in_bounded_room_and_what_is_let_go_is_a_gap(daemon, raw_app, visit):
    page = visit("Timeline")
    app = raw_app(daemon).claim(run="r1").declare()
    log(app, 1, "error", "Before the flood")
    post(app, 1, *["first"] * 100)
    expect(page.get_by_text("101 rows")).to_be_visible()
    page.get_by_role("listbox").evaluate("(list) => list.scrollTo(0, 0)")
    expect(button(page, "Newest")).to_be_visible()
    post(app, 101, *["more"] * 100)
    expect(page.get_by_text("201 rows")).to_be_visible()
    expect(rows(page).first).to_be_in_viewport()
    expect(rows(page).first).to_contain_text("Before the flood")
    rows(page).nth(1).click()

    sent = 200
    while sent < 30_200:
        post(app, sent + 1, *[("tick", {"n": sent + each}) for each in range(1000)])
        sent += 1000
        time.sleep(0.1)
    post(app, sent + 1, "last")
    expect(page.get_by_text("Held, with")).to_be_visible()
    expect(page.get_by_role("listbox").get_by_role("option", selected=True)).to_contain_text("first")
    button(page, "Close the details").click()
    button(page, "Newest").click()
    expect(rows(page).last).to_contain_text("last")
    expect(rows(page).last).to_be_in_viewport()
    assert rows(page).count() < 60
    held, missing = page.evaluate("""async () => {
        const { rows } = (await import("./state.js")).state.feed.recording;
        const missing = rows.reduce((sum, row) => sum + (row.dropped ?? 0), 0);
        return [rows.filter((row) => row.kind === "event").length, missing];
    }""")
    assert held <= 10_000 and held + missing == sent + 1
    page.get_by_role("listbox").press("Home")
    expect(rows(page).first).to_contain_text("Before the flood")
    expect(rows(page).nth(1)).to_contain_text("events missing")


def test_calls_from_before_it_opened_are_whole_and_one_that_a_crash_lost_says_so(daemon, raw_app, visit):
    app = raw_app(daemon).claim(run="r1").declare([tool("pay", timeout_ms=600_000)])
    for number in range(3):
        daemon.rpc.send("tools.call", name="pay", args={"note": "x" * 5000 + f"end{number}"})
        error = {"type": "tool_execution_error", "message": f"Declined {number}"}
        app.send("tool_error", id=app.receive()["id"], error=error)
    daemon.rpc.send("tools.call", name="pay", args={})
    app.receive()
    page = visit("Timeline")
    expect(rows(page)).to_contain_text(["Declined 0", "Declined 1", "Declined 2", "running"])
    rows(page).nth(1).click()
    expect(block(page, "the args")).to_contain_text("xend1")

    daemon.kill()
    daemon.start()
    expect(rows(page).nth(3)).to_contain_text("unknown")
    rows(page).nth(2).click()
    expect(page.get_by_text("no longer holds this call")).to_be_visible()
    expect(block(page, "the start of the args")).to_contain_text("xxx")


def test_coming_back_shows_the_same_rows_and_the_plot_counts_only_what_it_can_place(
    start_daemon, raw_app, visit
):
    daemon = start_daemon(eventBufferSize=2)
    app = raw_app(daemon).claim(run="r1", device_model="One").declare()
    other = raw_app(daemon).claim(run="r2", device_model="Two").declare()
    page = visit("Timeline")
    picker = page.get_by_label("Session", exact=True)
    picker.select_option(app.id)
    for number, name in enumerate("abc", 1):
        post(app, number, name)
        expect(names(page).last).to_have_text(name)
    picker.select_option(other.id)
    expect(page.get_by_text("Nothing has happened yet")).to_be_visible()
    log(app, 1, "error", "Again", count=500)
    picker.select_option(app.id)
    expect(names(page)).to_have_text(["a", "b", "c", "console"])
    page.reload()
    expect(names(page)).to_have_text(["1 event missing", "b", "c", "console"])
    expect(page.get_by_role("img", name="over 2 events, 500 logs, 500 problems")).to_be_visible()


def test_all_sessions_show_together_with_a_failed_request_beside_the_servers_error(
    daemon, raw_app, visit, check_access
):
    web = raw_app(daemon).claim(run="r1", device_model="Web").declare()
    page = visit("Timeline")
    page.get_by_label("Session", exact=True).select_option(label="All sessions")
    request = {"method": "POST", "url": "/pay", "ms": 12, "status": 500}
    log(web, 1, "error", "POST /pay 500", name="request", request=request | {"body": '{"id": 1.10}'})
    rows(page).first.click()
    expect(block(page, "the response")).to_have_text('{ "id": 1.10 }')

    api = raw_app(daemon).claim(run="r2", device_model="Api").declare([tool("seed")])
    log(api, 1, "error", "KeyError: sku", stack=["pay (views.py:7)"], serving="1")
    log(api, 2, "error", "Another request's", serving="2")
    log(api, 3, "error", "POST /pay 500", name="request.served", request=request, serving="1")
    expect(rows(page).locator(".alias")).to_have_text(["web", "api", "api", "api"])
    expect(rows(page).first).to_contain_text("POST /pay 500→ api: KeyError: sku")
    expect(block(page, "the server's problems")).to_have_text("KeyError: sku at pay (views.py:7)")
    check_access()

    daemon.rpc.send("tools.call", selector=api.id, name="seed", args={})
    api.answer(1)
    page.reload()
    rows(page).filter(has_text="seed").click()
    button(page, "Edit and call again").click()
    expect(page.get_by_label("Session", exact=True)).to_have_value(api.id)


def test_long_names_show_their_ends(daemon, raw_app, visit):
    post(raw_app(daemon).claim(run="r1").declare(), 1, *[f"{'checkout.' * 4}end{each}" for each in "12"])
    page = visit("Timeline")
    page.set_viewport_size({"width": 1280, "height": 700})
    rows(page).first.click()
    for each in "12":
        end = names(page).get_by_text(f"end{each}")
        expect(end).to_be_in_viewport(ratio=0.99)
        assert end.evaluate("(element) => element.scrollWidth <= element.clientWidth")
