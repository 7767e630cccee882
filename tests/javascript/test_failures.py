"""What stops a build. Real builds are in tests/relay and tests/setups."""

import pytest

from appduct import javascript
from appduct.javascript.sources import source_names
from appduct.protocol.errors import AppductError
from appduct.state.directory import StateDir


@pytest.fixture
def commands(tmp_path, monkeypatch):
    """Puts these shell scripts, and nothing else, on PATH."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def put(**scripts):
        for name, script in scripts.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / name).chmod(0o755)

    return put


def node(version):
    return f"""echo '["{version}", "'$0'"]'"""


@pytest.mark.parametrize(
    ("scripts", "told"),
    [
        ({}, "`node` is not on PATH. Install Node 20 or later."),
        ({"node": node("18.20.4")}, "node is version 18.20.4. Install Node 20 or later."),
        ({"node": "echo No version is set >&2; exit 1"}, "Node cannot be run:\nNo version is set"),
        ({"node": node("22.1.0")}, "`npm` is not on PATH"),
        ({"node": node("22.1.0"), "npm": "echo npm error ENOTFOUND >&2; exit 1"}, ":\nnpm error ENOTFOUND"),
    ],
)
def test_the_error_names_the_cause_and_nothing_is_kept(commands, state_dir, scripts, told):
    commands(**scripts)
    with pytest.raises(AppductError) as raised:
        javascript.archive(StateDir(state_dir))
    assert raised.value.type == "build_error"
    assert told in raised.value.message
    assert list((state_dir / "javascript").iterdir()) == []


def test_a_state_directory_that_others_can_write_is_refused(state_dir):
    state_dir.chmod(0o777)
    with pytest.raises(AppductError, match="can be written by other users"):
        javascript.unpacked(StateDir(state_dir))


def test_files_that_editors_leave_are_no_sources(tmp_path):
    (tmp_path / "sdk/js/src/core").mkdir(parents=True)
    for name in "index.ts", "core/run.ts", "core/.DS_Store", ".index.ts.swp":
        (tmp_path / "sdk/js/src" / name).touch()
    assert source_names(tmp_path) == ["sdk/js/src/core/run.ts", "sdk/js/src/index.ts"]
