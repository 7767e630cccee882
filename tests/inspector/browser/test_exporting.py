from playwright.sync_api import expect

from tests.inspector.browser.pages import button, post, rows
from tests.support.images import IMAGE
from tests.support.raw_app import tool


def test_each_form_is_of_the_range_on_view_and_redacted(daemon, raw_app, visit, tmp_path):
    app = raw_app(daemon).claim(run="r1", device_model="Tea shop").declare([tool("pay")])
    page = visit("Timeline")

    def exported(form):
        with page.expect_download() as started:
            button(page, form).click()
        file = tmp_path / started.value.suggested_filename
        started.value.save_as(file)
        return file

    button(page, "pytest test").click()
    expect(page.locator("#toast")).to_contain_text("no call")
    call = daemon.rpc.send("tools.call", name="pay", args={"sku": "B2"})
    app.answer("paid")
    daemon.rpc.result(call)
    post(app, 1, ("cart.paid", {"password": "hidden-one", "photo": IMAGE}), "other")
    expect(rows(page)).to_have_count(3)
    for form, name in ("pytest test", "test_tea_shop_*.py"), ("Playwright test", "tea-shop-*.spec.ts"):
        file = exported(form)
        assert file.match(name) and "B2" in file.read_text() and "hidden-one" not in file.read_text()

    page.get_by_label("Filter by name").fill("cart.*")
    button(page, "Pause").click()
    post(app, 3, "cart.later")
    assert IMAGE["data"] not in exported("Report").read_text()
    page.get_by_label("with images").check()
    page.goto(exported("Report").as_uri())
    expect(rows(page).locator(".name")).to_have_text(["cart.paid"])
    rows(page).click()
    expect(page.get_by_label("Row details")).to_contain_text('"password": "[redacted]"')
    assert page.locator("img.picture").evaluate("(image) => image.decode().then(() => true)")
