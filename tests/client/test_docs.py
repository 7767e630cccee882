"""The examples of the manual's client.md and python-testing.md, run against the demo shop."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from appduct.app.shop import build_shop
from appduct.client import connect
from tests.client.projects import run_pytest
from tests.skill.pages import code_blocks
from tests.support.daemon import PATIENCE_SECONDS

DOCS = Path(__file__).parents[2] / "docs"
TESTING = DOCS / "2-guides/python-testing.md"
FILES = {
    named[1]: source
    for source in code_blocks(TESTING, "python")
    if (named := re.match(r"# (\w+\.py)\n", source))
}
SCRIPTS = code_blocks(DOCS / "4-reference/client.md", "python")
PRINTS = [
    "checkout_completed order-1001",
    "",
    "['cart.item_added', 'checkout_completed']",
    "cart.item_added {'sku': 'A1'",
    "add_item {'sku': 'A1'} ok\ncart.item_added",
    "'totalCents'",
    "order-1001",
    "as till",
]


@pytest.mark.parametrize(
    ("source", "printed"), list(zip(SCRIPTS, PRINTS, strict=True)), ids=range(len(PRINTS))
)
def test_a_script_runs(shop, source, printed):
    command = [sys.executable, "-X", "dev", "-c", source]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert (done.returncode, done.stderr) == (0, "")
    assert printed in done.stdout


def test_the_tests_pass_on_one_device(shop, tmp_path):
    run = run_pytest(tmp_path, {name: FILES[name] for name in ("test_checkout.py", "test_tools.py")})
    assert "4 passed" in run.stdout, run.stdout


def test_each_xdist_worker_has_its_own_device(daemon, tmp_path):
    (command,) = code_blocks(TESTING, "sh")
    with build_shop() as one, build_shop() as two:
        one.connect(alias="phone-1")
        two.connect(alias="phone-2")
        run = run_pytest(tmp_path, FILES, *shlex.split(command)[1:], "-v")
        assert "4 passed" in run.stdout, run.stdout
        for alias, worker in ("phone-1", "gw0"), ("phone-2", "gw1"):
            with connect(alias) as app:
                added = [event.payload["sku"] for event in app.events("cart.item_added").events]
            assert added
            assert added == re.findall(rf"\[{worker}\].* PASSED \S+\[(\w+)\]", run.stdout)
        assert "4 passed" in run_pytest(tmp_path, FILES).stdout
