from playwright.sync_api import expect

from tests.inspector.browser.pages import block, button, post, rows

ADDED = {
    "name": "cart.added",
    "description": "A product went in.",
    "payload_schema": {"type": "object", "properties": {"sku": {"type": "string"}}, "required": ["sku"]},
}


def test_each_has_its_signature_schema_and_count(daemon, raw_app, visit, check_access):
    app = raw_app(daemon).claim(run="r1").declare()
    page = visit("Declared events")
    expect(page.get_by_role("heading", name="declares no events")).to_be_visible()
    app.declare(events=[ADDED, {"name": "paid", "description": "It was paid for."}])
    post(app, 1, "cart.added", "stray", "cart.added")
    summaries = page.locator("summary")
    expect(summaries.locator(".mono")).to_have_text(["cart.added { sku: string }", "paid", "stray"])
    expect(summaries.locator(".seen strong")).to_have_text(["2 seen", "0 seen", "1 seen"])

    summaries.first.press("Enter")
    post(app, 4, "cart.added")
    expect(summaries.first).to_contain_text("3 seen")
    expect(block(page, "the schema")).to_contain_text('"required": ["sku"]')
    check_access()
    block(page, "the schema").focus()
    app.declare(events=[{"name": "added.later", "description": "New."}, ADDED])
    expect(summaries.first).to_contain_text("added.later")
    expect(block(page, "the schema")).to_be_focused()
    page.get_by_label("Filter by name").fill("tra")
    expect(summaries.locator(".mono")).to_have_text(["stray"])
    page.get_by_label("Filter by name").fill("cart.*")
    expect(summaries).to_contain_text(["cart.added"])
    expect(summaries).to_have_count(1)
    summaries.click()
    button(page, "Show in the timeline").click()
    expect(rows(page).filter(has_text="cart.added")).to_have_count(3)
    expect(rows(page).filter(has_text="stray")).to_have_count(0)


def test_counts_say_so_when_events_were_missed(start_daemon, raw_app, visit):
    app = raw_app(start_daemon(eventBufferSize=2)).claim(run="r1").declare(events=[ADDED])
    post(app, 1, *["cart.added"] * 5)
    expect(visit("Declared events").locator(".seen strong")).to_have_text("2+ seen")
