import plistlib
from pathlib import Path

import pytest

from appduct.pairing.discovery import Discovery, tree
from tests.pairing.checks import failure, write

SAMPLES = {path.name: path.read_text("utf-8") for path in (Path(__file__).parent / "samples").iterdir()}
GRADLE = "android/app/build.gradle"
MANIFEST = "android/app/src/main/AndroidManifest.xml"
STRINGS = "android/app/src/main/res/values/strings.xml"
PLIST = "ios/Runner/Info.plist"
PBXPROJ = "ios/Runner.xcodeproj/project.pbxproj"


def discover_scheme(root):
    return Discovery(root).scheme()


def manifest(*schemes, host=""):
    filters = "".join(
        f'<intent-filter><action a:name="android.intent.action.VIEW"/><data a:scheme="{scheme}" {host}/>'
        "</intent-filter>"
        for scheme in schemes
    )
    namespace = 'xmlns:a="http://schemas.android.com/apk/res/android"'
    return f"<manifest {namespace}><application><activity>{filters}</activity></application></manifest>"


def plist(*schemes, fmt=plistlib.FMT_XML, **keys):
    return plistlib.dumps({"CFBundleURLTypes": [{"CFBundleURLSchemes": schemes}], **keys}, fmt=fmt)


def pbxproj(*targets):
    """Each target has a debug and a release configuration, as Xcode writes them."""
    return "// !$*UTF8*$!\n" + "".join(
        f"A1 /* {name} */ = {{\n\tisa = XCBuildConfiguration;\n\tbuildSettings = {{\n"
        + "".join(f'\t\t{key} = "{value}";\n' for key, value in (target | changes).items())
        + f"\t}};\n\tname = {name};\n}};\n"
        for target in targets
        for name, changes in [("Debug", {}), ("Release", {"PRODUCT_BUNDLE_IDENTIFIER": "r", "END": ""})]
    )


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
                "a/b/c/d/e/f/g",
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
    "schemes of others": {PLIST: plist("app-1-77-ios-ff00", "bitcoin", "shop")},
    "the one like the name": {PLIST: plist("pay", "shop", "shop-widget", CFBundleDisplayName="Shop")},
    "the one like the id": {MANIFEST: manifest("pay", "shop"), GRADLE: 'applicationId "com.cafe.shopping"'},
    "a plist of another name, beside extensions": {
        "Shop/Supporting/Shop-Info.plist": plist("shop"),
        "Share/Info.plist": plist("share", NSExtension={}),
        "Kit/Info.plist": plist("kit", CFBundlePackageType="FMWK"),
        "Shop/GoogleService-Info.plist": plist("google", GOOGLE_APP_ID="1"),
    },
    "a module of another name, beside a library and a watch": {
        "build.gradle.kts": "plugins { alias(libs.plugins.android.application) apply false }",
        "phone/build.gradle.kts": "plugins {\n alias(libs.plugins.androidApplication)\n}",
        "phone/src/main/AndroidManifest.xml": manifest("shop"),
        "app/build.gradle": "apply plugin: 'com.android.library'",
        "app/src/main/AndroidManifest.xml": manifest("library"),
        "wear/build.gradle": "plugins { id 'com.android.application' }",
        "wear/src/main/AndroidManifest.xml": manifest("watch").replace(
            "<application>", '<uses-feature a:name="android.hardware.type.watch"/><application>'
        ),
    },
    "a monorepo": {
        "apps/expo/package.json": {},
        "apps/expo/app.json": {"expo": {"scheme": "shop"}},
        "apps/web/locales/app.json": "not JSON",
        "packages/ui/example/Info.plist": plist("other"),
        "clone/.git/HEAD": "",
        "clone/Info.plist": plist("other"),
    },
    **{
        f"app.config: {code}": {"app.json": {"expo": {"scheme": "old"}}, "app.config.ts": code}
        for code in (
            'export default ({ config }) => ({ ...config, scheme: "shop" });',
            "type A = { scheme: string };\nexport default {\r\n  'scheme': [`shop`],\r\n//scheme: 'b'\r\n}",
            'const SCHEME = "shop";\nexport default { scheme: SCHEME, plugins: [["a", { scheme: "b" }]] }',
            'const scheme = "shop"\nexport default { name: "a scheme: [", scheme }',
        )
    },
    "an app.config that leaves the scheme": {
        "app.json": {"expo": {"scheme": "shop"}},
        "app.config.js": "module.exports = ({ config }) => ({ ...config, name: process.env.NAME })",
    },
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
                GRADLE: 'applicationId = "a"\napplicationIdSuffix = suffix',
            },
            "${applicationId}",
        ),
        ({MANIFEST: manifest("@string/link")}, "@string/link"),
        *(
            (
                {"app.config.ts": f"export default {{\nscheme: {code},\n}}", "app.json": {"scheme": "a"}},
                f"({code})",
            )
            for code in (
                "isDev ? 'a' : 'b'",
                "`shop-${stage}`",
                "'shop' + stage",
                "schemeFor(stage)",
                "SCHEME",
            )
        ),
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


def test_several_that_are_equally_likely_are_named(project):
    write(project, {PLIST: plist("bitcoin", "till", "cart")})
    assert f"{PLIST} has several: till, cart." in failure("invalid_request", discover_scheme, project)


def test_a_filter_with_a_host_is_not_taken_and_the_one_to_add_works(project):
    write(project, {MANIFEST: (text := manifest("shop", host='a:host="open"'))})
    message = failure("invalid_request", discover_scheme, project)
    advised = message[message.index("<intent-filter>") :].splitlines()[0].replace("android:", "a:")
    write(project, {MANIFEST: text.replace("<activity>", f"<activity>{advised}")})
    assert discover_scheme(project) == ("shop", MANIFEST)


def test_the_android_library_brings_a_scheme_for_an_app_with_none(project):
    write(project, {GRADLE: 'applicationId "a.b"\ndebugImplementation "appduct:android:0.3.0"'})
    assert discover_scheme(project) == ("appduct", GRADLE)
    write(project, {MANIFEST: manifest("shop")})
    assert discover_scheme(project) == ("shop", MANIFEST)


def test_the_walk_is_bounded_and_takes_the_nearest_first(project, monkeypatch):
    write(project, {"a/a/a/Info.plist": plist("far"), "z/Info.plist": plist("shop")})
    monkeypatch.setattr(tree, "MAX_DIRECTORIES", 4)
    assert discover_scheme(project)[0] == "shop"


ID = "PRODUCT_BUNDLE_IDENTIFIER"
EXPO = {"expo": {"android": {"package": "a.old"}, "ios": {"bundleIdentifier": "i.old"}}}


@pytest.mark.parametrize(
    ("files", "android", "ios"),
    [
        ({"app.json": EXPO}, "a.old", "i.old"),
        (
            {
                "app.json": EXPO,
                "app.config.js": "x = {android: {package: 'a.b'}, ios: {bundleIdentifier: id()}}",
            },
            "a.b",
            None,
        ),
        ({"app.json": EXPO, GRADLE: "android { defaultConfig { applicationId 'a.b' } }"}, "a.b", "i.old"),
        (
            {
                GRADLE: """android {
                    signingConfigs { debug { storeFile file("}") } }
                    defaultConfig { applicationId "a.b" }
                    buildTypes {
                        release { applicationIdSuffix ".store" }
                        debug { applicationIdSuffix ".debug" }
                    }
                }"""
            },
            "a.b.debug",
            None,
        ),
        (
            {
                f"{GRADLE}.kts": 'id("com.android.application")\nnamespace = "a.b"\n'
                'buildTypes { getByName("debug") { applicationIdSuffix = "d" } }'
            },
            "a.b.d",
            None,
        ),
        (
            {GRADLE: 'applicationId "a.b"\nbuildTypes { debug { applicationIdSuffix = Types.DEBUG } }'},
            None,
            None,
        ),
        (
            {GRADLE: 'applicationId "a.b"\nproductFlavors { free { applicationIdSuffix ".free" } }'},
            None,
            None,
        ),
        ({GRADLE: 'namespace "a.b"\napplicationId ids.main'}, None, None),
        ({PLIST: plist(CFBundleIdentifier="i.literal")}, None, "i.literal"),
        (
            {
                PLIST: plist(CFBundleIdentifier=f"$({ID})"),
                PBXPROJ: pbxproj(
                    {ID: "i.tests", "TEST_HOST": "x"},
                    {
                        ID: "i.$(PRODUCT_NAME:rfc1034identifier)$(END)",
                        "PRODUCT_NAME": "My Shop",
                        "INFOPLIST_FILE": "Runner/Info.plist",
                    },
                    {"END": ".dev"},
                ),
            },
            None,
            "i.My-Shop.dev",
        ),
        (
            {PBXPROJ: pbxproj({ID: "i.b.widget"}, {ID: "i.b"}, {ID: "i.bUITests", "TEST_TARGET_NAME": "B"})},
            None,
            "i.b",
        ),
        (
            {
                PBXPROJ: pbxproj({}).replace(ID, "X"),
                "ios/Debug.xcconfig": f"{ID} = i.d",
                "ios/Base.xcconfig": f"{ID} = i.b",
            },
            None,
            "i.d",
        ),
        ({PBXPROJ: pbxproj({ID: "i.one"}, {ID: "i.two"})}, None, None),
        ({PBXPROJ: pbxproj({ID: "$(TEAM).shop"})}, None, None),
    ],
)
def test_the_ids_are_the_debug_builds_and_never_guessed(project, files, android, ios):
    write(project, files)
    found = map(Discovery(project).app_id, ("android", "ios"))
    assert [each and each[0] for each in found] == [android, ios]
