"""Each page's Python examples run as one program, which is called while it waits for Enter."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from appduct.protocol.signature import event_signature, tool_signature
from tests.support.daemon import PATIENCE_SECONDS

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(
    ("page", "tool", "args", "payload"),
    [
        ("4-reference/python-sdk.md", "add_item", {"sku": "A1"}, {"sku": "A1"}),
        ("TOOLS.md", "checkout", {}, {"orderId": "order-1"}),
    ],
)
def test_the_examples_run(daemon, page, tool, args, payload):
    source = "\n".join(re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.DOTALL))
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", source], text=True, **pipes) as program:
        assert program.stdout.readline().startswith("Connected"), program.stderr.read()
        called = daemon.call("tools.call", name=tool, args=args, waitFor={"name": "*"})
        assert called["event"]["data"]["payload"] == payload
        _, warnings = program.communicate("\n", PATIENCE_SECONDS)
    assert (program.returncode, warnings) == (0, "")


def test_the_signatures_are_what_lists_show():
    def shape(required, **properties):
        return {"type": "object", "properties": properties, "required": [required]}

    text, number = {"type": "string"}, {"type": "integer"}
    tool = {
        "name": "add_item",
        "input_schema": shape("sku", sku=text, quantity=number | {"default": 1}),
        "output_schema": shape("count", count=number),
    }
    event = {"name": "checkout_completed", "payload_schema": shape("orderId", orderId=text)}
    assert f"{tool_signature(tool)}\n{event_signature(event)}\n" in (DOCS / "TOOLS.md").read_text()
