import os
import signal

import pytest

from tests.cli.running import Background, Terminal, appduct
from tests.init.conftest import files
from tests.init.test_plan import VITE_APP
from tests.pairing.checks import write


def test_with_no_terminal_it_only_prints_and_needs_no_node(project, state_dir):
    write(project, VITE_APP | {".mcp.json": '{"mcpServers": {"a": {"env": {"KEY": "secret"}}}}'})
    before, shown = files(project), appduct("init")
    assert '+ import appduct from "appduct/vite"' in shown.out and "`appduct init --yes`" in shown.out
    assert "secret" not in shown.out and files(project) == before


def test_yes_makes_the_changes_and_a_second_run_has_none(project, state_dir):
    write(project, {"manage.py": "import django"})
    first, second = (appduct("init", "--yes", "--json").data for _ in range(2))
    assert first["applied"] and ".mcp.json" in first["changes"][0] and (project / ".mcp.json").exists()
    assert second["changes"] == [] and second["nextSteps"] == first["nextSteps"]


def test_a_failed_build_leaves_no_file_behind(project, state_dir):
    write(project, VITE_APP)
    before = files(project)
    assert "`node` is not on PATH" in appduct("init", "--yes", "--json", "--scheme", "shop").error["message"]
    assert files(project) == before


@pytest.mark.parametrize(
    ("answer", "code", "made"),
    [(b"\n", 0, {".appduct", ".mcp.json", ".claude"}), (b"n\n", 0, {".appduct"}), (None, 130, set())],
)
def test_on_a_terminal_it_asks(project, state_dir, answer, code, made):
    with (
        Terminal() as terminal,
        Background("init", "--scheme", "shop", stdin=terminal.device, stdout=terminal.device) as command,
    ):
        assert "In .mcp.json" in terminal.wait_for("Make them?")
        if answer:
            terminal.type(answer)
        assert command.finish(None if answer else signal.SIGINT).code == code
    assert set(os.listdir(project)) == made
