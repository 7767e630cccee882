from pathlib import Path

import pytest

from appduct.pairing.project import CHECKS, Project
from appduct.state.directory import StateDir
from tests.pairing.checks import failure, write
from tests.support.daemon import write_config

CONFIG = ".appduct/config.json"


def test_the_order_in_which_a_scheme_is_taken(daemon, link, project, state_dir, monkeypatch):
    def taken(given=None):
        return link(scheme=given, directory=project / "apps" / "till").link.partition(":")[0]

    write(project, {"apps/till/app.json": {"expo": {"scheme": "static"}}})
    assert taken() == "static"
    write_config(state_dir, scheme="state")
    assert taken() == "state"
    write(project, {CONFIG: {"scheme": "far"}, f"apps/till/{CONFIG}": {"transport": "web"}})
    assert taken() == "far"
    write(project, {f"apps/{CONFIG}": {"scheme": "near"}})
    monkeypatch.setenv("APPDUCT_SCHEME", "")
    assert taken() == "near"
    monkeypatch.setenv("APPDUCT_SCHEME", "environment")
    assert (taken(), taken("given")) == ("environment", "given")


def test_a_state_directory_above_the_project_is_no_project_config(project):
    daemons = {"scheme": "daemons", "wssPort": 0}
    write(project.parent, {CONFIG: daemons, f"shop/{CONFIG}": daemons})
    (project / "alias").symlink_to(project / ".appduct")
    assert Project(project, StateDir(project / "alias")).setting("scheme") is None


def test_a_config_saved_on_windows(project):
    text = (Path(__file__).parent / "samples" / "config.json").read_text()
    write(project, {CONFIG: text.replace("\n", "\r\n").encode("utf-8-sig")})
    settings = list(map(Project(project, StateDir()).setting, CHECKS))
    assert settings == ["shop", "com.example.Shop", "com.example.shop", "web"]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("{", "not valid JSON"),
        ({"scheme": "shop://"}, '`scheme`: "shop://" is not'),
        ({"scheme": ["shop"]}, "`scheme`: a value that is not a string"),
        ({"appId": "com.example.shop"}, "`appId` must be an object"),
        ({"appId": {"android": "a; reboot"}}, "`appId.android`: "),
        ({"appId": {"iOS": "a.b"}}, 'the key "appId.iOS" is unknown'),
        ({"policy": {"default": "deny"}}, 'the key "policy" is unknown'),
        ({"transport": {}}, "`transport`: "),
    ],
)
def test_a_bad_config_is_named_with_the_cause(link, project, config, cause):
    write(project, {CONFIG: config})
    message = failure("validation_error", link)
    assert message.startswith(str(project / CONFIG)) and cause in message


def test_a_bad_scheme_names_its_source(link, state_dir, monkeypatch):
    write_config(state_dir, scheme=5)
    assert str(state_dir) in failure("validation_error", link, scheme=None)
    monkeypatch.setenv("APPDUCT_SCHEME", "my shop")
    assert failure("validation_error", link, scheme=None).startswith("APPDUCT_SCHEME: ")
