"""`appduct_page` in a user's project that has appduct-sdk, against real pages in the Chromium on PATH."""

import os
import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from appduct.client import sessions
from tests.playwright.vite import vite
from tests.support.environments import ROOT, run

HERE = Path(__file__).parent
REPEATS = 2 if os.environ.get("QUICK") else 20
# Playwright would otherwise want a browser of its own download.
CONFTEST = f"""
import pytest

@pytest.fixture(scope="session")
def browser_type_launch_args():
    return {{"executable_path": {shutil.which("chromium")!r}}}
"""
FLAVOURS = {
    "sync": ("pytest-playwright", "test_shop.py"),
    "async": ("pytest-playwright-asyncio", "test_shop_async.py"),
}


@pytest.fixture(scope="session")
def bundled_site(tmp_path_factory):
    """The sample shop at /, and page.ts at /cases/, with no dev server."""
    root = tmp_path_factory.mktemp("site")
    for source, place in (ROOT / "sdk/js/sample", root), (HERE, root / "cases"):
        options = "--bundle --format=esm --alias:appduct=appduct --conditions=development --tsconfig-raw={}"
        run("node_modules/.bin/esbuild", source / "page.ts", f"--outdir={place}", *options.split(), cwd=ROOT)
        shutil.copy(source / "index.html", place)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def vite_site(tmp_path, state_dir):
    """page.ts at /cases/, under Vite with the plugin."""
    root = tmp_path / "site"
    (root / "cases").mkdir(parents=True)
    shutil.copy(HERE / "page.ts", root / "cases")
    (root / "cases/index.html").write_text((HERE / "index.html").read_text().replace("page.js", "page.ts"))
    with vite(root) as origin:
        yield origin


@pytest.fixture(scope="session", params=FLAVOURS)
def flavour(request):
    return request.param


@pytest.fixture(scope="session")
def environment(flavour, environment_with):
    return environment_with(FLAVOURS[flavour][0])


@pytest.fixture
def run_suite(environment, tmp_path, state_dir):
    def run_suite(source, site, *options):
        shutil.copy(source, tmp_path / "test_it.py")
        (tmp_path / "conftest.py").write_text(CONFTEST)
        done = environment.python("-m", "pytest", "-q", "--base-url", site, *options, cwd=tmp_path)
        output = done.stderr + done.stdout
        assert [each for each in sessions() if not each.alias.endswith("-server")] == []
        assert "error" not in output.splitlines()[-1], output
        return output

    return run_suite


def count_of_tests(source):
    return len(re.findall(r"def test_", source.read_text()))


@pytest.mark.parametrize("site", ["bundled_site", "vite_site"])
def test_the_cases_pass_and_a_failure_has_its_timeline(run_suite, flavour, site, request):
    cases = HERE / f"{flavour}_cases.py"
    output = run_suite(cases, request.getfixturevalue(site))
    assert f"\n1 failed, {count_of_tests(cases) - 1} passed" in output, output
    timeline = output.partition("appduct timeline")[2]
    assert re.search(r'(?s)#1 page_loaded  "\?first"\n.*#2 saved  1\n', timeline), output
    assert "Saving" in timeline, output


def test_the_example_passes_twenty_times_on_two_workers(run_suite, flavour, bundled_site):
    example = ROOT / "sdk/python/example" / FLAVOURS[flavour][1]
    output = run_suite(example, bundled_site, "-n", "2", "--count", str(REPEATS))
    assert f"\n{REPEATS * count_of_tests(example)} passed" in output, output
