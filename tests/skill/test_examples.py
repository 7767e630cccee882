"""The installed skill's commands, run as they are written."""

import os
import re
import subprocess
import sys

import pytest

from appduct.app.shop import build_shop
from appduct.skill import install
from tests.skill.pages import code_blocks
from tests.support.daemon import BIN, PATIENCE_SECONDS


@pytest.fixture
def installed(tmp_path):
    return install(str(tmp_path))


def shell(line):
    path = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        line,
        shell=True,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    assert (done.returncode, done.stderr) == (0, ""), line
    return done.stdout


def commands_of(page):
    return "".join(code_blocks(page, "sh")).splitlines()


def test_the_skills_steps_check_a_cart_out_and_find_the_order(daemon, installed):
    with build_shop() as shop:
        shop.connect()
        shop.log("warn", "Stock is low")
        find, *steps = commands_of(installed / "SKILL.md")
        heading, session = (row.split() for row in shell(find).splitlines())
        cursor = session[heading.index("CURSOR")]
        tools, events, added, ordered, waited, drained, logged, timeline = (
            shell(step.replace("CURSOR", cursor)) for step in steps
        )
    assert "checkout(" in tools
    assert "checkout_completed { orderId: string }" in events
    assert '"sku":"B2"' in added
    assert '{"orderId":"order-1001"}' in ordered
    assert '{"orderId":"order-1001"}' in waited
    assert "cart.item_added" in drained
    assert drained.splitlines()[-1] == "cursor: 2, dropped: 0, remaining: 0"
    assert "warn  log  Stock is low" in logged
    assert re.search(r"call  #1  add_item  ok.*cart.item_added.*call  #2  checkout", timeline, re.S)


def test_the_python_example_passes_the_pages_own_check(daemon, installed):
    page = installed / "references" / "writing-tools.md"
    (source,) = code_blocks(page, "python")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", source], text=True, **pipes) as program:
        assert program.stdout.readline().startswith("Connected")
        tools, events, called = map(shell, commands_of(page))
        program.communicate("\n", PATIENCE_SECONDS)
    assert "sign_in(user: string)" in tools
    assert "auth.signed_in { user: string }" in events
    assert re.search(r'auth.signed_in +{"user":"test"}', called)
