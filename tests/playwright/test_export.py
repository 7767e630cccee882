"""An exported test passes again and again, and fails once its app has a regression."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from appduct.app import shop
from appduct.client import ToolFailedError, wait_for_session
from tests.cli.running import Background, appduct
from tests.export.formatters import assert_formatted
from tests.playwright.test_fixture import CONFTEST, REPEATS
from tests.playwright.vite import install_appduct, vite
from tests.support.daemon import BIN
from tests.support.environments import ROOT

PLAYWRIGHT_CONFIG = f"""export default {{
  fullyParallel: true,
  use: {{ baseURL: process.env.SITE, launchOptions: {{ executablePath: {shutil.which("chromium")!r} }} }},
}};
"""
PASSWORD = "correct horse"


class Project:
    """A user's directory of tests, in both languages."""

    def __init__(self, place, environment):
        self.place, self.site, self._environment = place, "", environment
        install_appduct(place)
        (place / "node_modules/@playwright").symlink_to(ROOT / "sdk/js/node_modules/@playwright")
        (place / "playwright.config.mjs").write_text(PLAYWRIGHT_CONFIG)
        (place / "conftest.py").write_text(CONFTEST)

    def export(self, *options):
        files = [self.place / "it.spec.ts", self.place / "test_it.py"]
        for file in files:
            done = appduct("export", "--out", file, *options)
            assert done.code == 0, done.err
            print(file.read_text())
        assert_formatted(self.place, files)
        return [file.read_text() for file in files]

    def run(self, times):
        """What Playwright Test says, and then what pytest does."""
        # Each run of a page's test has an app of its own, but there is one shop.
        workers = min(times, 2 if self.site else 1)
        command = [
            ROOT / "sdk/js/node_modules/.bin/playwright",
            "test",
            f"--workers={workers}",
            f"--repeat-each={times}",
        ]
        env = os.environ | {"SITE": self.site, "PATH": f"{BIN}:{os.environ['PATH']}"}
        done = subprocess.run(command, cwd=self.place, env=env, capture_output=True, text=True, timeout=280)
        yield done.stdout + done.stderr
        options = (
            "-q",
            f"-n{workers if workers > 1 else 0}",
            "--count",
            str(times),
            f"--base-url={self.site}",
            "--output=out",
        )
        done = self._environment.python("-m", "pytest", *options, cwd=self.place)
        yield done.stdout + done.stderr

    def assert_passes(self):
        for output in self.run(REPEATS):
            assert f"{REPEATS} passed" in output and "failed" not in output.splitlines()[-1], output

    def assert_fails_on(self, expected):
        for output in self.run(1):
            assert "1 failed" in output and expected in output, output


@pytest.fixture
def project(tmp_path, state_dir, environment_with):
    return Project(tmp_path / "tests", environment_with("pytest-playwright"))


def test_a_test_of_the_demo_shop(project, daemon, monkeypatch):
    monkeypatch.setattr(shop, "PAYMENT_SECONDS", 0.05)
    app = shop.build_shop()
    app.connect()
    try:
        with wait_for_session() as agent:
            # It is the same again after each run: empty.
            agent.call("clear_cart")
            start = agent.timeline(last=0).cursor
            agent.call("list_products")
            agent.call("add_item", {"sku": "B2", "quantity": 2})
            with pytest.raises(ToolFailedError):
                agent.call("add_item", {"sku": "Z9"})
            agent.call("checkout", wait_for="checkout_*")
        for text in project.export("--since", start):
            assert "list_products" not in text and "order-1001" not in text
        project.assert_passes()
        monkeypatch.setitem(shop.PRODUCTS["B2"], "priceCents", 90)
        project.assert_fails_on("1800")
    finally:
        app.close()


def test_a_test_of_a_page(project, tmp_path, monkeypatch):
    root = shutil.copytree(Path(__file__).parent / "cart", tmp_path / "site")
    with vite(root) as project.site:
        with Background("open", project.site, "--headless") as browser:
            with wait_for_session(timeout_ms=60_000) as agent:
                shop_by_hand(agent)
            texts = project.export()
            browser.finish(signal.SIGTERM)
        for text in texts:
            assert PASSWORD not in text and "TEST_PASSWORD" in text and '"act"' not in text
        monkeypatch.setenv("TEST_PASSWORD", PASSWORD)
        project.assert_passes()
        # The total of 4 becomes 40, which the events do not show.
        script = root / "cart.js"
        script.write_text(script.read_text().replace("${total()}", "${total() * 10}"))
        project.assert_fails_on("Total")
    for pattern in ".pytest_cache/d/appduct/*.html", "test-results/*/attachments/appduct-report-*.html":
        (report,) = project.place.glob(pattern)
        assert "cart.changed" in report.read_text()


def shop_by_hand(agent):
    def act(*steps):
        return agent.call("act", {"steps": list(steps)})

    agent.call("screen")
    act({"click": "button Add"})
    act(
        {"select": "combobox Product", "option": 'Enamel "mug"'},
        {"fill": "Quantity", "text": "2"},
        {"press": "enter"},
    )
    with pytest.raises(ToolFailedError):
        act({"click": "button Check out", "timeoutMs": 0})
    act({"click": "listitem Tea > button Remove", "accept": True}, {"gone": "listitem Tea"})
    agent.call("mock", {"url": "/api/pay", "status": 500, "body": {"message": "The bank is down"}})
    act({"fill": "textbox Password", "text": PASSWORD}, {"click": "#pay"})
    agent.call("mock", {"clear": True})
    agent.call("mock", {"url": "/api/pay", "method": "post", "body": {}, "delayMs": 20})
    act({"click": "Pay"})
    order = {"orderId": agent.wait_for_event("order.paid").payload["orderId"]}
    agent.call("refund", order)
    with pytest.raises(ToolFailedError):
        agent.call("refund", order)
