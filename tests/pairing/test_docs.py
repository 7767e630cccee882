import re
import shlex
from pathlib import Path

from tests.cli.running import Background, appduct
from tests.pairing.checks import LinkedApp, write
from tests.support.daemon import eventually

PAGE = (Path(__file__).parents[2] / "docs/2-guides/pairing.md").read_text("utf-8")


def test_the_commands_run(daemon, adb, xcrun, project):
    write(project, {"app.json": {"expo": {"scheme": "shop"}}})
    lines = re.findall(r"^appduct (.*)", PAGE, re.MULTILINE)
    for line in lines:
        with Background(*shlex.split(line)) as command:
            if "--wait" in line:
                with LinkedApp(eventually(lambda: re.search(r"shop:\S+", command.out))[0]):
                    assert command.finish().code == 0, line
            assert command.finish().code == 0, line
    assert len(daemon.call("sessions.list")) == sum("--wait" in line for line in lines) > 0


def test_the_config_is_valid(project):
    write(project, {".appduct/config.json": re.search(r"```json\n(.*?)```", PAGE, re.DOTALL)[1]})
    assert appduct("init", "--json").data["changed"] is False
