import gzip
import plistlib
import tracemalloc
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from appduct.doctor import inspect, search
from tests.doctor.builds import CLEAN, INFO, JS, KOTLIN, SWIFT, build, dex, hermes, macho, universal, zipped

CALLSTACK = b"com/callstack/appduct/AppductNativeMarker"
INCUBATOR = b"com/callstackincubator/appduct/AppductNativeMarker"
DART = b"appduct-dart-core/"


def signals(path):
    return [(signal.marker.encode(), signal.file) for signal in inspect(str(path)).signals]


@pytest.mark.parametrize(
    ("name", "platform", "format"),
    [
        ("shop.apk", "android", "apk"),
        ("shop.aab", "android", "aab"),
        ("Shop.ipa", "ios", "ipa"),
        ("Shop.app", "ios", "app"),
        ("dist", "web", "directory"),
        ("site.zip", "web", "zip"),
    ],
)
def test_a_clean_build_is_absent(tmp_path, name, platform, format):
    path = build(tmp_path, name)
    expected = {
        "artifact": str(path),
        "platform": platform,
        "format": format,
        "present": False,
        "signals": [],
    }
    data = inspect(str(path)).data()
    assert data.pop("notChecked") and data == expected


@pytest.mark.parametrize(
    ("name", "file", "make", "marker"),
    [
        ("shop.apk", "classes.dex", dex, KOTLIN),
        ("shop.apk", "classes12.dex", dex, CALLSTACK),
        ("shop.apk", "classes2.dex", dex, INCUBATOR),
        ("shop.apk", "assets/plugin.bin", dex, KOTLIN),
        ("shop.apk", "assets/index.android.bundle", hermes, JS),
        ("shop.apk", "lib/arm64-v8a/libapp.so", bytes, DART),
        ("shop.aab", "checkout/dex/classes.dex", dex, KOTLIN),
        ("shop.aab", "base/assets/index.android.bundle", bytes, JS),
        ("Shop.ipa", "Payload/Shop.app/Shop", macho, b"AppductCoreMarker"),
        ("Shop.ipa", "Payload/Shop.app/Frameworks/Appduct.framework/Appduct", macho, SWIFT),
        ("Shop.ipa", "Payload/Shop.app/Frameworks/App.framework/App", macho, DART),
        ("Shop.ipa", "Payload/Shop.app/main.jsbundle", hermes, JS),
        ("Shop.app", "Shop", macho, b"RCTNativeAppduct"),
        ("Shop.app", "Shop", lambda marker: universal(macho(marker)), SWIFT),
        ("Shop.app", "Shop.debug.dylib", macho, SWIFT),
        ("Shop.app", "PlugIns/Widget.appex/Widget", macho, SWIFT),
        ("dist", "assets/.hidden/chunk.mjs", bytes, JS),
        ("dist", "index.html", bytes, JS),
        ("site.zip", "index.js", bytes, JS),
    ],
)
def test_each_marker_is_found_where_its_sdk_puts_it(tmp_path, name, file, make, marker):
    assert signals(build(tmp_path, name, {file: make(marker)})) == [(marker, file)]


@pytest.mark.parametrize(("name", "make"), [("main.jsbundle", hermes), ("a.hbc", hermes), ("A.JS", bytes)])
def test_a_lone_bundle(tmp_path, name, make):
    path = tmp_path / name
    path.write_bytes(make(b"var key = '%b';" % JS))
    assert signals(path) == [(JS, name)]
    path.write_bytes(make(b"var key = 'appduct';"))
    assert signals(path) == []


def test_a_mention_that_is_not_live_code_is_no_signal(tmp_path):
    mentions = {
        "assets/index.android.bundle": b"TurboModuleRegistry.get('RCTNativeAppduct')",
        "assets/index.android.bundle.map": JS,
        "META-INF/notes.txt": CALLSTACK,
    }
    assert signals(build(tmp_path, "shop.apk", mentions)) == []


def test_archives_inside_the_build_are_searched(tmp_path):
    inside = {
        "res/raw/wear.apk": zipped({"classes.dex": dex(KOTLIN)}),
        "assets/www.bin": zipped({"js/app.js.gz": gzip.compress(b" " * 500 + JS)}),
    }
    assert signals(build(tmp_path, "shop.apk", inside)) == [
        (KOTLIN, "res/raw/wear.apk!/classes.dex"),
        (JS, "assets/www.bin!/js/app.js.gz!/app.js"),
    ]


def test_a_compressed_copy_beside_the_plain_one_is_no_obstacle(tmp_path):
    assert signals(build(tmp_path, "dist", {"assets/index.js.br": b"\x8b\x02"})) == []


def test_the_first_of_two_entries_with_one_name_is_searched_too(tmp_path):
    path = build(tmp_path, "shop.apk", {"classes.dex": dex(KOTLIN)})
    with zipfile.ZipFile(path, "a") as archive, pytest.warns(UserWarning, match="Duplicate"):
        archive.writestr("classes.dex", dex())
    assert signals(path) == [(KOTLIN, "classes.dex")]


def test_links_are_followed_and_a_loop_ends(tmp_path):
    path = build(tmp_path, "dist")
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared" / "sdk.js").write_bytes(JS)
    (path / "vendor").symlink_to(tmp_path / "shared")
    (path / "assets" / "up").symlink_to(path)
    assert signals(path) == [(JS, "vendor/sdk.js")]


def test_a_mac_app(tmp_path):
    files = dict.fromkeys(CLEAN["Shop.app"]) | {
        "Contents/Info.plist": INFO,
        "Contents/MacOS/Shop": macho(SWIFT),
    }
    assert signals(f"{build(tmp_path, 'Shop.app', files)}/") == [(SWIFT, "Contents/MacOS/Shop")]


def test_an_executable_whose_name_is_stored_decomposed(tmp_path):
    files = {
        "Info.plist": plistlib.dumps({"CFBundleExecutable": "Caf\xe9"}),
        "Cafe\u0301": macho(),
        "Shop": None,
    }
    assert signals(build(tmp_path, "Shop.app", files)) == []


def test_a_marker_is_found_wherever_a_read_cuts_it(tmp_path):
    path = tmp_path / "shop.apk"
    for before in range(len(INCUBATOR) + 1):
        code = bytes(search.READ_BYTES - before) + INCUBATOR
        path.write_bytes(zipped({"classes.dex": code}, zipfile.ZIP_STORED))
        assert signals(path) == [(INCUBATOR, "classes.dex")], before


@given(
    parts=st.lists(st.sampled_from([KOTLIN, KOTLIN[:9], KOTLIN[9:], JS, JS[:-1], INCUBATOR, b"\0", b"e"])),
    read_bytes=st.integers(1, 80),
)
def test_streaming_finds_what_a_search_of_the_whole_file_finds(tmp_path_factory, parts, read_bytes):
    code = dex(b"".join(parts))
    path = build(tmp_path_factory.mktemp("build"), "shop.apk", {"classes.dex": code})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "READ_BYTES", read_bytes)
        found = {marker for marker, _ in signals(path)}
    assert found == {marker for marker in (KOTLIN, JS, INCUBATOR) if marker in code}


def test_memory_does_not_grow_with_the_build(tmp_path):
    path = build(tmp_path, "shop.apk", {"classes.dex": dex(bytes(64 * 1024 * 1024) + KOTLIN)})
    tracemalloc.start()
    try:
        assert signals(path) == [(KOTLIN, "classes.dex")]
        assert tracemalloc.get_traced_memory()[1] < 16 * 1024 * 1024
    finally:
        tracemalloc.stop()


def test_a_page_that_ships_with_the_relays_tag_is_present(tmp_path):
    site = build(tmp_path, "dist")
    (site / "index.html").write_text('<script src="/assets/appduct.js"></script>')
    assert signals(site) == []
    (site / "index.html").write_text('<script src="http://127.0.0.1:7400/appduct.js" crossorigin></script>')
    assert signals(site) == [(b"the relay's script tag", "index.html")]
