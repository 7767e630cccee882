"""The `.html` report, opened as a file."""

import re

import msgspec
import pytest
from playwright.sync_api import expect

from appduct.export.html import html_report
from appduct.protocol.contract import TimelineEntry
from tests.inspector.browser.pages import block, button, rows

AWKWARD = "</script><!--<script>\u2028{0}<img src=x>"
SHOWN = AWKWARD.replace("\u2028", "\\u2028")
CALL = {"kind": "call", "callId": "c", "caller": "mcp", "durationMs": 5, "outcome": "ok"}


@pytest.fixture
def open_report(blank_page, tmp_path):
    def open_it(entries, title="shop"):
        common = {"alias": "shop", "sessionId": "s", "run": 1, "ts": 1e12, "receivedAt": 10**12}
        text = msgspec.json.encode([common | {"seq": seq} | each for seq, each in enumerate(entries, 1)])
        typed = msgspec.json.decode(text, type=list[TimelineEntry])
        report = html_report(typed, title)
        assert html_report(typed, title) == report
        file = tmp_path / "report.html"
        file.write_text(report, "utf-8")
        requested = []
        blank_page.on("request", lambda request: requested.append(request.url))
        blank_page.goto(file.as_uri())
        assert [url for url in requested if not url.startswith("data:")] == [file.as_uri()]
        return blank_page

    return open_it


def test_text_stays_text_digits_survive_and_gaps_show(open_report, check_access):
    page = open_report(
        [
            CALL | {"name": "pay", "args": {AWKWARD: 9007199254740993}, "result": msgspec.Raw(b"1.10")},
            {"kind": "gap", "reason": "dropped", "of": ["event"], "dropped": 3, "message": "Gone."},
            {"kind": "event", "name": AWKWARD, "payload": "x" * 5000 + "end"},
            {"kind": "log", "name": "console", "level": "error", "message": AWKWARD},
        ],
        title=AWKWARD + "\udc80",
    )
    expect(page.get_by_role("heading", level=1)).to_have_text(SHOWN + "?")
    expect(rows(page).locator(".name")).to_have_text(["pay", "3 events missing", SHOWN, "console"])
    expect(page.get_by_text("This report has 1 gap")).to_be_visible()
    expect(page.get_by_role("img", name="1 call, over 1 event, 1 log, 1 problem")).to_be_visible()
    rows(page).first.click()
    expect(block(page, "the args")).to_have_text(f'{{ "{SHOWN}": 9007199254740993 }}')
    expect(block(page, "the result")).to_have_text("1.10")
    expect(button(page, "Edit and call again")).to_have_count(0)
    check_access()
    page.get_by_label("Search").fill("XEND")
    expect(rows(page).locator(".name")).to_have_text(["3 events missing", SHOWN])
    assert page.locator("main img").count() == 0


def test_it_lets_no_entry_go_and_opens_at_the_first(open_report):
    page = open_report([{"kind": "event", "name": f"e{number}"} for number in range(10_500)])
    expect(page.get_by_text("10,500 rows")).to_be_visible()
    expect(rows(page).first.locator(".name")).to_have_text("e0")
    button(page, "Newest").click()
    expect(rows(page).last.locator(".name")).to_have_text("e10499")
    expect(open_report([]).get_by_role("heading", name="Nothing happened")).to_be_visible()


def test_an_act_shows_its_steps_and_what_they_changed(open_report, check_access):
    steps = [{"fill": "textbox Code", "text": "TEA"}, {"click": "button Apply"}, {"wait": "Saved"}]
    act = CALL | {"name": "act", "args": {"steps": steps}}
    error = {"type": "tool_execution_error", "message": "Step 2 (click button Apply) failed: it is disabled."}
    page = open_report(
        [
            act
            | {
                "result": {
                    "url": "/done",
                    "changed": ["main", "  + status Saved", "    link Undo", "  - button Apply"],
                }
            },
            act | {"outcome": "error", "error": error},
            act | {"args": {"steps": [{"dance": 1}]}, "result": 1},
        ]
    )
    expect(rows(page).first).to_contain_text("click button Apply; wait Saved→ + status Saved - button Apply")
    listed = page.get_by_role("list", name="Steps").get_by_role("listitem")
    rows(page).first.click()
    expect(listed).to_have_text(['fill textbox Code text "TEA"', "click button Apply", "wait Saved"])
    expect(block(page, "the changes").locator(".good")).to_have_text(["+ status Saved", "link Undo"])
    expect(page.get_by_role("definition").filter(has_text="/done")).to_be_visible()
    check_access()
    page.keyboard.press("ArrowDown")
    expect(listed).to_have_text([re.compile('"TEA" $'), "click button Apply failed", "wait Saved not run"])
    page.keyboard.press("ArrowDown")
    expect(block(page, "the args")).to_contain_text("dance")
    expect(listed).to_have_count(0)


def test_a_call_of_requests_shows_headers_and_bodies(open_report):
    sent, received = (
        {"headers": {"accept": "*/*"}, "body": {"sku": "B2"}},
        {"body": '{"id": 9007199254740993}'},
    )
    result = {"requests": [{"line": "POST /pay 200 (3 ms)", "request": sent, "response": received}]}
    page = open_report([CALL | {"name": "requests", "args": {}, "result": result}])
    rows(page).click()
    expect(page.get_by_role("heading", name="POST /pay 200")).to_be_visible()
    expect(block(page, "the request's headers")).to_have_text("accept: */*")
    expect(block(page, "the request's body")).to_have_text('{ "sku": "B2" }')
    expect(block(page, "the response's body")).to_have_text('{ "id": 9007199254740993 }')


def test_a_failed_request_gets_the_error_of_the_server_that_served_it_and_no_other(open_report):
    def sent(second, url, **changes):
        request = {"method": "POST", "url": url, "ms": 5, "status": 500} | changes
        log = {"kind": "log", "name": "request", "level": "error", "message": "sent", "request": request}
        return log | {"ts": 1e12 + second * 1000}

    def served(second, url, error):
        server = {"alias": "api", "sessionId": "api", "serving": error}
        return [
            server | {"kind": "log", "name": "console", "level": "error", "message": error},
            sent(second, url) | server | {"name": "request.served", "message": "served"},
        ]

    requests = {
        "sent→ api: first": sent(0, "http://localhost:3000/pay#top"),
        "sent→ api: second": sent(1, "/pay"),
        "sent→ api: behind a proxy": sent(0, "/api/ship", status=None),
    }
    others = [sent(0, "/pay", status=502), sent(0, "/pay", method="GET"), sent(60, "/pay"), sent(0, "/x")]
    servers = [
        *served(0, "/pay", "first"),
        *served(1, "/pay", "second"),
        *served(0, "/ship", "behind a proxy"),
    ]
    page = open_report([*requests.values(), *others, *servers])
    expect(page.locator(".said").filter(has_text="sent")).to_have_text([*requests, *["sent"] * len(others)])
