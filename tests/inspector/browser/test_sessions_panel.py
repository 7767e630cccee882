import subprocess

import pytest
import segno
from playwright.sync_api import expect

from appduct.app import App
from tests.inspector.browser.pages import block, button, open_tool
from tests.support.daemon import BIN, RpcError, eventually
from tests.support.raw_app import tool


def test_with_no_session_it_says_how_and_pairs_by_qr_code(daemon, visit, check_access):
    page = visit("Timeline")
    expect(page.get_by_role("heading", name="No app is connected")).to_be_visible()
    check_access()
    button(page, "Pair a device").click()
    expect(page.get_by_role("dialog")).to_contain_text("No phone app was found")
    page.keyboard.type("shop\n")
    link = block(page, "the link").text_content()
    check_access()
    code = page.get_by_role("img", name="QR code")
    assert link.startswith("shop:///?appduct=") and code.evaluate(
        "(image) => image.decode().then(() => true)"
    )
    assert code.get_attribute("src") == segno.make_qr(link, error="L").svg_data_uri(
        light="white", omitsize=True
    )

    with App(model="Pixel 8", dev=True) as phone:
        phone.connect(link)
        expect(page.locator("#toast")).to_have_text("Paired as pixel-8")
        expect(page.get_by_role("dialog")).to_have_count(0)
        expect(page.get_by_role("heading", name="Nothing has happened yet")).to_be_visible()


def test_sessions_are_live_and_can_be_allowed_and_revoked(daemon, raw_app, visit, check_access):
    page = visit("Sessions")
    phone = raw_app(daemon).claim(device_model="Pixel 8", run="r1").declare()
    cells = page.get_by_role("row", name="pixel-8").get_by_role("cell")
    expect(cells.nth(1)).to_have_text("Active")
    phone.leave()
    expect(cells.nth(1)).not_to_have_text("Active")
    phone.resume(device_model="Pixel 8", run="r2").declare()
    expect(cells.nth(1)).to_have_text("Active")
    expect(cells.nth(2)).to_have_text("2")

    relayed = {"project": "/shop", "name": "web", "peer": "10.0.0.9"}
    with pytest.raises(RpcError, match="waiting"):
        daemon.call("link.create", app=relayed)
    expect(page.get_by_role("link", name="Sessions 1 waiting")).to_be_visible()
    check_access()
    button(page, "Allow 10.0.0.9").click()
    expect(button(page, "Revoke 10.0.0.9")).to_be_visible()
    assert daemon.call("link.create", app=relayed)["sessionId"]

    button(page, "Revoke pixel-8").click()
    page.keyboard.press("Enter")
    expect(button(page, "Revoke pixel-8")).to_be_focused()
    assert len(daemon.call("sessions.list")) == 1
    page.keyboard.press("Enter")
    button(page, "Revoke").click()
    expect(page.get_by_role("heading", name="No app is connected")).to_be_visible()
    assert daemon.call("sessions.list") == []


def test_the_token_opens_the_page_and_is_then_nowhere_that_another_could_read(
    inspector, blank_page, state_dir, check_access
):
    page, requests = blank_page, []
    page.on("request", lambda request: requests.append((request.url.partition("#")[0], request.headers)))
    page.goto(inspector.origin)
    expect(page.get_by_role("heading", name="no valid token")).to_be_visible()
    check_access()
    page.goto(f"{inspector.origin}/#token=wrong")
    expect(page.locator("#link")).to_have_text("No access")

    page.goto((state_dir / f"inspector-{inspector.port}.html").as_uri(), wait_until="commit")
    expect(page.locator("#link")).to_have_text("Live")
    assert inspector.token not in f"{page.url} {requests} {page.context.storage_state()}"
    assert all(url.startswith((inspector.origin, "file:")) for url, _ in requests)
    button(page, "Use the dark theme").click()
    page.reload()
    expect(page.locator("#link")).to_have_text("Live")
    expect(button(page, "Use the light theme")).to_be_visible()
    inspector.close()
    expect(page.get_by_role("alert")).to_contain_text("The inspector has stopped")


def test_only_the_button_starts_a_daemon_that_was_stopped(daemon, visit, state_dir, check_access):
    page = visit("Sessions")
    daemon.stop()
    page.reload()
    expect(page.get_by_text("No daemon is running")).to_be_visible()
    check_access()
    assert subprocess.run([BIN / "appduct", "daemon", "status"], capture_output=True).returncode == 70
    button(page, "Start the daemon").click()
    expect(page.locator("#link")).to_have_text("Live")


def test_an_ended_session_stays_chosen_until_its_own_app_is_back(start_daemon, raw_app, visit):
    daemon = start_daemon()
    first = raw_app(daemon).claim(run="r1", device_model="Shop").declare([tool("pay")])
    page = visit("Tools")
    open_tool(page, "pay")
    daemon.call("sessions.revoke", selector=first.id)
    other = raw_app(daemon).claim(run="r2", device_model="Shop").declare([tool("pay")])
    picker = page.get_by_label("Session", exact=True)
    expect(picker.get_by_role("option")).to_have_text(["shop (ended)", "shop"])
    expect(button(page, "Call")).to_be_disabled()
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("The session of shop has ended")
    expect(picker).to_have_value(first.id)
    picker.select_option(other.id)
    expect(button(page, "Call")).to_be_enabled()

    page.get_by_role("link", name="Sessions").click()
    expect(page.get_by_role("cell", name="Active")).to_be_visible()
    daemon.stop()
    expect(page.get_by_role("cell", name="Unknown")).to_be_visible()


def test_the_page_goes_with_an_app_that_comes_back_after_it_expired(start_daemon, visit):
    daemon = start_daemon(graceSeconds=1)
    with App(model="Shop", dev=True) as app:
        app.connect()
        app.post_event("before")
        page = visit("Timeline")
        expect(page.locator(".row.event .name")).to_have_text(["before"])
    expect(page.get_by_role("alert")).to_contain_text("has ended")
    with App(model="Shop", dev=True) as app:
        app.connect()
        app.post_event("after")
        expect(page.get_by_label("Session", exact=True)).to_have_value(
            daemon.call("sessions.list")[0]["sessionId"]
        )
        expect(page.locator(".row.event .name")).to_have_text(["before", "after"])

    eventually(lambda: not daemon.call("sessions.list"))
    visit("Timeline").get_by_label("Session", exact=True).select_option(label="All sessions")
    expect(page.locator(".row.event .name")).to_have_text(["before", "after"])
