import plistlib
from pathlib import Path

import pytest

from appduct.pairing.discovery import discover_scheme
from tests.pairing.checks import failure, write

SAMPLES = {path.name: path.read_text("utf-8") for path in (Path(__file__).parent / "samples").iterdir()}
GRADLE = "android/app/build.gradle"
MANIFEST = "android/app/src/main/AndroidManifest.xml"
STRINGS = "android/app/src/main/res/values/strings.xml"
PLIST = "ios/Runner/Info.plist"
PBXPROJ = "ios/Runner.xcodeproj/project.pbxproj"


def manifest(*schemes, host=""):
    filters = "".join(
        f'<intent-filter><action a:name="android.intent.action.VIEW"/><data a:scheme="{scheme}" {host}/>'
        "</intent-filter>"
        for scheme in schemes
    )
    namespace = 'xmlns:a="http://schemas.android.com/apk/res/android"'
    return f"<manifest {namespace}><application><activity>{filters}</activity></application></manifest>"


def plist(*schemes, fmt=plistlib.FMT_XML):
    return plistlib.dumps({"CFBundleURLTypes": [{"CFBundleURLSchemes": schemes}]}, fmt=fmt)


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").rstrip().encode(),
    ],
    ids=["plain", "windows", "cr"],
)
@pytest.mark.parametrize(
    "path",
    [
        "app.json",
        "app/build.gradle",
        "android/app/build.gradle.kts",
        "app/src/main/AndroidManifest.xml",
        "android/app/src/debug/AndroidManifest.xml",
        "Info.plist",
        "Shop/Info.plist",
        "ios/Runner/Info.plist",
    ],
)
def test_each_file_in_each_place_however_it_was_saved(project, path, save):
    write(project, {path: save(SAMPLES[Path(path).name])})
    assert discover_scheme(project) == ("shop", path)


LAYOUTS = {
    "expo wins over its generated native files": {
        "app.json": {"expo": {"scheme": "shop"}},
        PLIST: plist("old"),
    },
    "expo with comments": {"app.json": '// ours\n{"expo": {/* "scheme": "old", */ "scheme": ["shop",],},}'},
    "expo with no wrapper": {"app.json": {"name": "Shop", "scheme": "shop"}},
    "expo prebuild": {
        "app.config.ts": "throw new Error()",
        MANIFEST: manifest("exp+cafe", "shop"),
        PLIST: plist("com.example.shop", "exp+cafe", "shop"),
    },
    "bare react native": {
        "app.json": {"name": "Shop", "displayName": "Shop"},
        GRADLE: SAMPLES["build.gradle"],
        MANIFEST: manifest("${appductScheme}"),
        "ios/Shop/Info.plist": SAMPLES["Info.plist"],
        "ios/ShopTests/Info.plist": plistlib.dumps({}),
        **{
            f"{skipped}/Info.plist": plist("other")
            for skipped in (
                "ios/Pods",
                "ios/build",
                "node_modules/x",
                "DerivedData/x",
                "out/Shop.app",
                "a/b/c",
            )
        },
    },
    "flutter": {
        f"{GRADLE}.kts": "plugins {}",
        MANIFEST: manifest("shop"),
        "android/app/src/debug/AndroidManifest.xml": manifest(),
        PLIST: plist("Shop", "$(PRODUCT_BUNDLE_IDENTIFIER)"),
        "macos/Runner/Info.plist": plistlib.dumps({}),
    },
    "a scheme only for debug": {
        MANIFEST: manifest("store"),
        "android/app/src/debug/AndroidManifest.xml": manifest("shop"),
        PLIST: plist("shop"),
    },
    "a sign-in callback": {GRADLE: SAMPLES["build.gradle"], MANIFEST: manifest("signin", host='a:host="x"')},
    "only a filter with a host": {MANIFEST: manifest("shop", host='a:host="open"')},
    "another placeholder": {MANIFEST: manifest("${link}"), GRADLE: "manifestPlaceholders = [link: 'shop']"},
    "the application id": {MANIFEST: manifest("${applicationId}"), GRADLE: 'applicationId "shop"'},
    "a string resource": {
        MANIFEST: manifest("@string/link"),
        STRINGS: '<resources><string name="link">shop</string></resources>',
    },
    "a latin-1 comment": {GRADLE: SAMPLES["build.gradle"].encode("latin-1")},
    "a binary plist": {PLIST: plist("shop", fmt=plistlib.FMT_BINARY)},
    "a plist in utf-16": {PLIST: SAMPLES["Info.plist"].replace("UTF-8", "UTF-16").encode("utf-16")},
    "a plist after a blank line": {PLIST: b"\n" + plist(" shop ")},
    "a build setting": {
        PLIST: plist("$(LINK)"),
        PBXPROJ: '// !$*UTF8*$!\n\t\tLINK = shop;\n\t\tLINK = "shop";',
    },
    "a setting made of another": {
        PLIST: plist("${LINK}"),
        "ios/Flutter/Debug.xcconfig": "\ufeffLINK = $(BRAND)op // ours\r\n// LINK = old\r\nBRAND=sh\r\n",
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(project, layout):
    write(project, LAYOUTS[layout])
    assert discover_scheme(project)[0] == "shop"


@pytest.mark.parametrize(
    "line",
    [
        "manifestPlaceholders += ['appductScheme': 'shop']",
        "manifestPlaceholders.appductScheme = 'shop'",
        'manifestPlaceholders.put("appductScheme", "shop")',
        'manifestPlaceholders += mapOf(\n"myappductScheme" to "b",\n"appductScheme" to "shop")',
        'val appductScheme = "shop"\nmanifestPlaceholders["appductScheme"] = appductScheme',
    ],
)
def test_ways_to_set_the_placeholder(project, line):
    write(project, {GRADLE: line})
    assert discover_scheme(project) == ("shop", GRADLE)


@pytest.mark.parametrize(
    ("files", "value"),
    [
        ({GRADLE: 'manifestPlaceholders = [appductScheme: "shop$flavor"]'}, "shop$flavor"),
        ({GRADLE: 'manifestPlaceholders = [appductScheme: "shop" + flavor]'}, "shop…"),
        ({GRADLE: "a { [appductScheme: 'dev'] } b { [appductScheme: 'prod'] }"}, "dev or prod"),
        (
            {
                MANIFEST: manifest("${applicationId}"),
                GRADLE: 'applicationId = "a"\napplicationIdSuffix = ".dev"',
            },
            "${applicationId}",
        ),
        ({MANIFEST: manifest("@string/link")}, "@string/link"),
        ({PLIST: plist("$(LINK)"), PBXPROJ: "LINK = dev;\nLINK = prod;"}, "$(LINK)"),
        ({PLIST: plist("$(LINK)"), PBXPROJ: 'LINK = "$(LINK)";'}, "$(LINK)"),
    ],
)
def test_a_value_that_only_a_build_knows_is_shown_and_not_guessed(project, files, value):
    write(project, files)
    assert f'{next(iter(files))} has "{value}"' in failure("invalid_request", discover_scheme, project)


def test_files_that_disagree_are_both_named(project):
    write(project, {MANIFEST: manifest("shop"), PLIST: plist("store", "till")})
    assert f"{MANIFEST} has shop; {PLIST} has store, till" in failure(
        "invalid_request", discover_scheme, project
    )


@pytest.mark.parametrize(
    "files",
    [
        {MANIFEST: manifest("https", "content")},
        {"app.json": "[]"},
        {"app.json": {"expo": {"scheme": 5}}},
        {PLIST: plistlib.dumps({"CFBundleURLTypes": ["shop", {"CFBundleURLSchemes": [5]}]})},
    ],
)
def test_finding_none_says_where_it_looked(project, files):
    write(project, files | {"app.config.js": ""})
    message = failure("invalid_request", discover_scheme, project)
    for place in (
        str(project),
        "app.json",
        "build.gradle",
        "AndroidManifest.xml",
        "Info.plist",
        "app.config.js",
    ):
        assert place in message


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("app.json", '{"expo":\n// ours\n<<<<<<< HEAD'),
        (MANIFEST, "<manifest>\n\n<<<<<<< HEAD"),
        (PLIST, "<plist>\n\n<<<<<<< HEAD"),
    ],
)
def test_a_broken_file_is_named_with_its_line(project, path, content):
    write(project, {path: content})
    message = failure("validation_error", discover_scheme, project)
    assert message.startswith(str(project / path)) and "line 3" in message


@pytest.mark.parametrize(
    "content", [plist("shop", fmt=plistlib.FMT_BINARY)[:-5], "<plist><date>x</date></plist>", "<key>a</key>"]
)
def test_a_damaged_plist_is_named(project, content):
    write(project, {PLIST: content})
    assert PLIST in failure("validation_error", discover_scheme, project)
