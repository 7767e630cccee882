from pathlib import Path

import pytest

from tests.cli.running import appduct
from tests.doctor.builds import JS, KOTLIN, build, dex
from tests.pairing.checks import write


@pytest.mark.parametrize(
    ("strings", "flags", "code"),
    [
        (KOTLIN, [], 0),
        (KOTLIN, ["--assert-present"], 0),
        (KOTLIN, ["--assert-absent"], 3),
        (b"", ["--assert-present"], 3),
        (b"", ["--assert-absent"], 0),
        (b"", ["--assert-absent", "--assert-present"], 64),
    ],
)
def test_exit_codes(tmp_path, strings, flags, code):
    assert appduct("doctor", build(tmp_path, "shop.apk", {"classes.dex": dex(strings)}), *flags).code == code


def test_a_failed_assertion_carries_the_report(tmp_path):
    path = build(tmp_path, "shop.apk", {"classes2.dex": dex(KOTLIN)})
    report = {
        "artifact": str(path),
        "platform": "android",
        "format": "apk",
        "present": True,
        "signals": [{"marker": "appduct-kotlin-live-core", "file": "classes2.dex"}],
        "notChecked": [],
    }
    assert appduct("doctor", "shop.apk", "--json", cwd=tmp_path).data == report
    error = appduct("doctor", path, "--json", "--assert-absent").error
    assert (error["type"], error["details"]) == ("assertion_error", report)


def test_absent_says_what_was_not_checked(tmp_path):
    path = build(tmp_path, "dist")
    first, *rest = appduct("doctor", path, "--assert-absent").out.splitlines()
    assert "absent" in first and "handlers, descriptions and schemas" in rest[0]
    assert rest == [f"Not checked: {what}" for what in appduct("doctor", path, "--json").data["notChecked"]]


@pytest.mark.parametrize(
    ("platforms", "kind"),
    [
        (["android"], ("android", "expo-export")),
        (["ios"], ("ios", "expo-export")),
        (["android", "web"], ("js", "expo-export")),
        (["web"], ("web", "directory")),
    ],
)
def test_an_expo_export_is_named_for_its_platform(tmp_path, platforms, kind):
    write(tmp_path, {f"_expo/static/js/{platform}/index.js": "start()" for platform in platforms})
    data = appduct("doctor", tmp_path, "--json").data
    assert (data["platform"], data["format"]) == kind


def test_an_expo_export_with_an_empty_bundle_has_no_verdict(tmp_path):
    write(tmp_path, {"_expo/static/js/ios/index.js": "start()", "_expo/static/js/android/index.hbc": ""})
    assert appduct("doctor", tmp_path, "--assert-absent").code == 66


def test_a_missing_artifact_is_not_absent(tmp_path):
    outcome = appduct("doctor", tmp_path / "gone.apk", "--assert-absent", "--json")
    assert (outcome.code, outcome.error["type"]) == (66, "inspection_error")


def test_an_unset_shell_variable_does_not_mean_the_current_directory(tmp_path):
    assert appduct("doctor", "", "--assert-absent", cwd=build(tmp_path, "dist")).code == 64


def test_a_file_name_cannot_steer_the_terminal(tmp_path):
    outcome = appduct("doctor", build(tmp_path, "site.zip", {"\x1b[2J\n.js": JS}))
    assert outcome.out.splitlines()[1:] == ["  appduct-js-live-core in \\u001b[2J\\n.js"]


def test_the_commands_in_the_docs_run(tmp_path):
    for name in "Shop.ipa", "dist":
        build(tmp_path, name)
    build(tmp_path, "shop.apk").rename(tmp_path / "app-release.apk")
    page = (Path(__file__).parents[2] / "docs/4-reference/doctor.md").read_text("utf-8")
    lines = [line.split()[1:] for line in page.splitlines() if line.startswith("appduct ")]
    assert {appduct(*words, cwd=tmp_path).code for words in lines} == {0}
