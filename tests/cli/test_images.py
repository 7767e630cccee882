import json
import os
from pathlib import Path

from tests.cli.running import Background, Terminal, appduct
from tests.support.images import DATA, IMAGE, PNG
from tests.support.raw_app import tool


def test_a_terminal_gets_a_path_a_pipe_the_data_and_the_timeline_neither(daemon, raw_app, tmp_path):
    app = raw_app(daemon).claim().declare([tool("shoot")])
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with (
        Terminal() as terminal,
        Background("tools", "call", "shoot", stdout=terminal.device, env=env) as calling,
    ):
        app.answer({"shot": IMAGE})
        assert calling.finish().code == 0
        path = Path(json.loads(terminal.wait_for(".png"))["shot"]["path"])
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (PNG, 0o600)
    with Background("tools", "call", "shoot") as calling:
        app.answer(IMAGE)
        assert json.loads(calling.finish().out) == IMAGE
    timeline = appduct("timeline").out
    assert f"[{len(PNG)} bytes]" in timeline and DATA[:20] not in timeline
