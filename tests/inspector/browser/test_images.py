from playwright.sync_api import expect

from tests.inspector.browser.pages import block, rows
from tests.support.images import DATA, IMAGE, SVG
from tests.support.raw_app import tool


def test_a_results_raster_image_is_shown_and_its_svg_is_not(daemon, raw_app, visit, check_access):
    app = raw_app(daemon).claim(run="r1").declare([tool("shoot")])
    calling = daemon.rpc.send("tools.call", name="shoot", args={})
    app.answer({"shots": [SVG, IMAGE]})
    daemon.rpc.result(calling)
    page = visit("Timeline")
    rows(page).filter(has_text="shoot").click()
    expect(page.locator("img.picture")).to_have_count(1)
    expect(page.locator("img.picture")).to_have_attribute("src", f"data:image/png;base64,{DATA}")
    expect(page.locator("img.picture")).to_have_js_property("naturalWidth", 1)
    expect(block(page, "the result")).to_contain_text('"[image 1]"')
    check_access()
