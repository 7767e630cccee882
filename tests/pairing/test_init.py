import json

import pytest

from tests.cli.running import appduct
from tests.pairing.checks import write
from tests.pairing.test_discovery import manifest, plist

CONFIG = ".appduct/config.json"


def init(*words, **options):
    return appduct("init", "--json", *words, **options)


def test_init_saves_the_scheme_that_it_finds_and_starts_no_daemon(project, state_dir):
    write(project, {"app.json": {"expo": {"scheme": "shop"}}})
    data = init("--android-app-id", "com.example.shop", umask=0o022).data
    assert "appduct sessions link" in " ".join(data.pop("nextSteps"))
    assert (len(data.pop("changes")), data.pop("applied")) == (2, False)
    saved = {"scheme": "shop", "appId": {"android": "com.example.shop"}}
    assert data == saved | {
        "path": str(project / CONFIG),
        "source": "app.json",
        "created": True,
        "changed": True,
        "mcpServerEntry": {"command": "appduct", "args": ["mcp", "--scheme", "shop"]},
    }
    assert json.loads((project / CONFIG).read_text()) == saved
    assert (project / CONFIG).stat().st_mode & 0o777 == 0o644
    assert not (state_dir / "daemon.sock").exists()


def test_in_a_python_project_it_makes_the_state_directory_and_needs_no_scheme(project, monkeypatch):
    monkeypatch.delenv("APPDUCT_STATE_DIR")
    write(project, {"pyproject.toml": ""})
    assert "`app.connect()`" in init().data["nextSteps"][0]
    state = project.parent / ".appduct"
    assert (state.stat().st_mode & 0o777, list(state.iterdir())) == (0o700, [])
    assert not (project / ".appduct").exists()


def test_a_state_directory_that_cannot_be_made_is_a_warning(project):
    (project / "file").touch()
    assert "is not a directory" in init("--scheme", "shop", "--state-dir", "file").data["warnings"][0]


def test_repeating_it_leaves_the_file_as_it_was_saved(project):
    saved = b'\xef\xbb\xbf{"scheme":\r\n"shop"}'
    write(project, {CONFIG: saved, "app.json": {"expo": {"scheme": "other"}}})
    for words in [], ["--scheme", "shop"], ["--force"]:
        data = init(*words).data
        assert (data["scheme"], data["created"], data["changed"]) == ("shop", False, False)
    assert (project / CONFIG).read_bytes() == saved


def test_adding_a_value_is_free_and_replacing_one_needs_force(project):
    write(project, {CONFIG: {"scheme": "shop", "appId": {"ios": "a.b"}}})
    assert init("--android-app-id", "c.d").data["changed"]
    refused = init("--ios-app-id", "e.f", "--transport", "web")
    assert refused.code == 64 and refused.error["message"].startswith("--ios-app-id: ")
    assert "already has a.b. Add --force" in refused.error["message"]
    assert json.loads((project / CONFIG).read_text()) == {
        "scheme": "shop",
        "appId": {"ios": "a.b", "android": "c.d"},
    }
    assert init("--ios-app-id", "e.f", "--force").data["appId"] == {"ios": "e.f", "android": "c.d"}


@pytest.mark.parametrize("words", [[], ["--scheme", "a b"], ["--scheme", "shop", "--ios-app-id", ""]])
def test_a_failure_writes_nothing(project, words):
    assert init(*words).code == 64
    assert list(project.iterdir()) == []


def test_a_broken_config_is_never_overwritten(project):
    write(project, {CONFIG: '{"scheme": "shop",}'})
    assert init("--scheme", "other", "--force").code == 65
    assert (project / CONFIG).read_text() == '{"scheme": "shop",}'


def test_it_never_writes_into_a_state_directory(project):
    in_home = init("--scheme", "shop", cwd=project.parent)
    named = init("--scheme", "shop", "--state-dir", ".appduct")
    assert all("state directory" in outcome.error["message"] for outcome in (in_home, named))
    assert list(project.parent.rglob("*")) == [project]


def test_a_place_that_cannot_be_written(project):
    (project / ".appduct").touch()
    outcome = init("--scheme", "shop")
    assert outcome.code == 65 and str(project / CONFIG) in outcome.error["message"]


def test_what_it_saves_is_all_that_a_link_needs(daemon, adb, project):
    shown = appduct("init", "--scheme", "shop", "--android-app-id", "a.b", "--transport", "web").out
    assert shown.startswith(f"Created {project / CONFIG}\n  scheme: shop (from --scheme)\n")
    (project / "src").mkdir()
    data = appduct("sessions", "link", "--open", "android", "--json", cwd=project / "src").data
    assert (adb.link, adb.seen[-1][-1]) == (data["deepLink"], "a.b")
    assert data["endpoint"]["port"] == daemon.call("daemon.status")["webPort"]


@pytest.mark.parametrize(("package", "name"), [("nuxt", "Nuxt"), ("@angular/core", "Angular")])
def test_a_project_with_a_dev_server_needs_no_scheme(project, package, name):
    write(project, {"package.json": {"devDependencies": {package: "*"}}})
    data = init().data
    assert data["devServer"] == name and "`appduct init --yes`" in data["nextSteps"][0]
    assert data["mcpServerEntry"]["args"] == ["mcp"] and not (project / ".appduct").exists()


def test_such_a_project_still_keeps_what_a_link_needs(project):
    write(project, {"package.json": {"dependencies": {"expo": "*"}}})
    write(project, {"app.json": {"expo": {"scheme": "shop"}}})
    assert init().data["devServer"] == "Expo"
    assert json.loads((project / CONFIG).read_text()) == {"scheme": "shop"}


def test_it_saves_the_ids_that_it_finds_and_keeps_those_that_were_named(project):
    ids = {"android": {"package": "a.b"}, "ios": {"bundleIdentifier": "i.b"}}
    write(project, {"app.json": {"expo": {"scheme": "shop", **ids}}})
    assert "  appId.android: a.b (from app.json)\n" in appduct("init", "--ios-app-id", "i.c").out
    assert init().data["appId"] == {"ios": "i.c", "android": "a.b"}


def test_a_computed_scheme_is_told_and_the_static_one_is_not_saved(project):
    write(
        project,
        {
            "package.json": {"dependencies": {"expo": "*"}},
            "app.json": {"expo": {"scheme": "shop", "android": {"package": "a.b"}}},
            "app.config.ts": "export default { scheme: schemeFor(stage) }",
        },
    )
    assert 'app.config.ts has "(schemeFor(stage)' in appduct("init").out
    assert json.loads((project / CONFIG).read_text()) == {"appId": {"android": "a.b"}}


def test_an_android_app_needs_no_scheme_but_one_that_cannot_work_is_refused(project):
    write(project, {"app/build.gradle": "applicationId 'a.b'"})
    write(project, {"app/src/main/AndroidManifest.xml": manifest("shop", host='a:host="open"')})
    assert "<intent-filter>" in init().error["message"] and not (project / CONFIG).exists()
    write(project, {"app/src/main/AndroidManifest.xml": manifest()})
    assert "Android library" in init().data["nextSteps"][0]
    assert json.loads((project / CONFIG).read_text()) == {"appId": {"android": "a.b"}}


def test_a_scheme_that_only_ios_takes_is_saved_with_what_android_lacks(project):
    android = manifest("shop", host='a:host="open"')
    write(project, {"app/src/main/AndroidManifest.xml": android, "ios/Shop/Info.plist": plist("shop")})
    data = init().data
    assert data["scheme"] == "shop" and "<intent-filter>" in data["warnings"][0]


@pytest.mark.parametrize("name", ["AppDelegate.swift", "AppDelegate.mm"])
def test_a_react_native_delegate_that_forwards_no_url_is_given_its_lines(project, name):
    delegate = project / "ios/Shop" / name
    write(
        project, {"ios/Shop/Info.plist": plist("shop"), delegate: "RCTBundleURLProvider // RCTLinkingManager"}
    )
    (warning,) = init().data["warnings"]
    assert warning.startswith(f"ios/Shop/{name} ")
    delegate.write_text("RCTBundleURLProvider\n" + warning.partition("Add: ")[2])
    (project / CONFIG).unlink()
    assert "warnings" not in init().data
