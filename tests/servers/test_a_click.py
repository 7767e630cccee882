"""One `act` on a page names the line that raised in the server behind Vite's proxy."""

import shutil

import pytest

from tests.playwright.vite import vite
from tests.servers.running import PLANTED_LINE, SERVERS, in_its_own_group, serve
from tests.support.daemon import eventually

PAGE = """<!doctype html><title>Shop</title><link rel="icon" href="data:,">
<button onclick="fetch('/api/checkout?cart=1', { method: 'POST' })">Pay</button>
"""


@pytest.mark.parametrize(
    "name", ["django-runserver", "django-uvicorn", "flask-run", "fastapi-uvicorn-reload"]
)
def test_the_digest_has_the_servers_file_and_line(daemon, tmp_path, name):
    def page_is_there():
        return any(each["alias"] == "shop" and each["toolCount"] for each in daemon.call("sessions.list"))

    site = tmp_path / "shop"
    site.mkdir()
    (site / "index.html").write_text(PAGE)
    browser = [shutil.which("chromium"), "--headless", "--no-sandbox", f"--user-data-dir={tmp_path}/profile"]
    browser += ["--no-first-run", "--disable-background-networking", "--remote-debugging-port=0"]
    with (
        serve(SERVERS[name], tmp_path / "api") as server,
        vite(site, proxy={"/api": f"http://127.0.0.1:{server.port}"}) as origin,
        in_its_own_group([*browser, origin]),
    ):
        eventually(page_is_there)
        steps = [{"click": "Pay"}]
        lines = daemon.call("tools.call", selector="shop", name="act", args={"steps": steps})["problems"][
            "lines"
        ]
    (cause,) = (line for line in lines if "KeyError: 'zip' at " in line)
    assert "api" in cause.partition("KeyError")[0] and cause.endswith(f"shop.py:{PLANTED_LINE})")
