import gzip
import os
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appduct.doctor import inspect, search
from appduct.protocol.errors import AppductError
from tests.doctor.builds import CLEAN, JS, KOTLIN, build, dex, hermes, macho, universal, zipped


def refusal(path):
    with pytest.raises(AppductError) as raised:
        inspect(str(path))
    assert raised.value.type == "inspection_error"
    return raised.value.message


@pytest.mark.parametrize(
    ("name", "changes", "cause"),
    [
        ("shop.apk", {"classes.dex": None}, "no classes.dex"),
        ("shop.apk", {"classes.dex": b""}, "no classes.dex"),
        ("shop.aab", {"base/dex/classes.dex": None, "classes.dex": dex()}, "no base/dex/classes.dex"),
        ("Shop.ipa", {"Payload/Shop.app/Info.plist": None}, "no Payload/NAME.app/Info.plist"),
        ("Shop.ipa", {"Payload/Shop.app/Shop": None}, "Payload/Shop.app/Shop, is missing"),
        ("Shop.ipa", {"Payload/Shop.app/Shop": macho(cryptid=1)}, "encrypted by the App Store"),
        (
            "Shop.app",
            {"Frameworks/A.framework/A": universal(macho(cryptid=1))},
            "A.framework/A was encrypted",
        ),
        ("Shop.app", {"Info.plist": None}, "no Info.plist"),
        ("Shop.app", {"Info.plist": b"<plist><dict>"}, "not a property list"),
        ("Shop.app", {"Shop": b""}, "missing or empty"),
        (
            "Shop.app",
            {"main.jsbundle": hermes(JS)[:-5]},
            "main.jsbundle is Hermes bytecode that was cut short",
        ),
        ("dist", dict.fromkeys(CLEAN["dist"]), "not a web build"),
        ("dist", {"package.json": b"{}"}, "it is a project"),
        ("dist", {"app.py": b"from appduct.app import App"}, "app.py is Python"),
        ("site.zip", {"lib/app.jar": zipped({"Main.class": b"\xca\xfe"})}, "Main.class is Java"),
        ("dist", {"server.js": b'import { postEvent } from "appduct";'}, "server.js imports appduct"),
        ("dist", {"server.cjs": b"const a=require('appduct')"}, "server.cjs imports appduct"),
        ("dist", {"assets/late.js.br": b"\x8b\x02"}, "late.js.br is compressed"),
        ("dist", {"assets/late.js.gz": gzip.compress(JS)[:-9]}, "late.js.gz cannot be read"),
        ("site.zip", {"more.zip": zipped({"a.js": JS})[:-30]}, "more.zip cannot be read"),
        ("site.zip", {"more.zip": zipped({"a.js": JS}, zipfile.ZIP_BZIP2)}, "other than deflate"),
    ],
)
def test_a_build_that_lacks_or_hides_its_code(tmp_path, name, changes, cause):
    assert cause in refusal(build(tmp_path, name, changes))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("shop.apk", b"", "not a zip file"),
        ("shop.apk", zipped(CLEAN["shop.apk"])[:-10], "not a zip file"),
        ("shop.apk", zipped(CLEAN["Shop.ipa"]), "no classes.dex"),
        ("Shop.ipa", zipped({}), "not a built app"),
        ("Shop.app", macho(), "not an .app directory"),
        ("notes.txt", b"text", "ends in .ipa, .apk"),
        ("main.js", b"", "neither JavaScript"),
        ("main.js", b"\xef\xbb\xbf\r\n<!doctype html>Not found", "neither JavaScript"),
        ("index.bundle", b'{"type":"TransformError"}', "neither JavaScript"),
        ("main.js", b"version https://git-lfs.github.com/spec/v1\n", "neither JavaScript"),
        ("main.js", JS.decode().encode("utf-16"), "neither JavaScript"),
        ("main.hbc", b"run()", "neither JavaScript"),
        ("main.hbc", hermes()[:20], "cut short"),
    ],
)
def test_a_file_that_is_not_what_its_name_says(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    assert cause in refusal(tmp_path / name)


@pytest.mark.parametrize(
    ("changes", "wanted"),
    [
        ({"app.py": b"", "static/app.js": JS}, "present"),
        ({"x.mjs": b'import "appduct"', "node_modules/appduct/package.json": b"{}"}, "absent"),
        ({"server/node_modules/gyp/build.py": b""}, "absent"),
    ],
)
def test_code_without_markers_that_leaves_a_verdict(tmp_path, changes, wanted):
    assert verdict(build(tmp_path, "dist", changes)) == wanted


def test_what_is_not_a_file(tmp_path):
    assert "No such file" in refusal(tmp_path / "gone.apk")
    (tmp_path / "unpacked.apk").mkdir()
    assert "is a directory" in refusal(tmp_path / "unpacked.apk")
    os.mkfifo(tmp_path / "pipe.apk")
    assert "not a regular file" in refusal(tmp_path / "pipe.apk")
    app = build(tmp_path, "Shop.app")
    (app / "Frameworks").symlink_to("nowhere")
    assert "Frameworks cannot be read" in refusal(app)


def test_an_entry_with_a_password(tmp_path):
    data = bytearray(zipped({"classes.dex": dex()}))
    data[data.index(b"PK\1\2") + 8] |= 1
    (tmp_path / "shop.apk").write_bytes(data)
    assert "classes.dex is encrypted" in refusal(tmp_path / "shop.apk")


def test_the_limits(tmp_path, monkeypatch):
    nested = b"run()"
    for _ in range(search.MAX_NESTING + 1):
        nested = zipped({"inner": nested})
    assert "archives inside each other" in refusal(build(tmp_path, "site.zip", {"inner": nested}))

    path = build(tmp_path, "dist")
    with (path / "huge.js").open("wb") as sparse:
        sparse.truncate(10 * search.MAX_BYTES)
    assert "limit of 16 GiB" in refusal(path)

    monkeypatch.setattr(search, "MAX_BYTES", 10_000)
    assert "expands past" in refusal(build(tmp_path, "shop.apk", {"a.gz": gzip.compress(bytes(100_000))}))
    monkeypatch.setattr(search, "MAX_FILES", 1)
    assert "limit of 1 files" in refusal(build(tmp_path, "shop.aab"))


LIVE_APK = zipped(CLEAN["shop.apk"] | {"classes2.dex": dex(KOTLIN), "resources.arsc": b"\2\0"})


def test_a_live_build_with_any_one_byte_damaged_is_never_absent(tmp_path):
    path = tmp_path / "shop.apk"
    for position in range(len(LIVE_APK)):
        for flip in 0x01, 0x40, 0xFF:
            damaged = bytearray(LIVE_APK)
            damaged[position] ^= flip
            path.write_bytes(damaged)
            assert verdict(path) in ("present", "inspection_error"), (position, flip)


@settings(max_examples=50)
@given(st.integers(0, len(LIVE_APK) - 1), st.integers(1, 200))
def test_a_live_build_with_a_stretch_missing_is_never_absent(tmp_path_factory, start, length):
    path = tmp_path_factory.mktemp("build") / "shop.apk"
    path.write_bytes(LIVE_APK[:start] + LIVE_APK[start + length :])
    assert verdict(path) in ("present", "inspection_error")


def verdict(path):
    try:
        return "present" if inspect(str(path)).signals else "absent"
    except AppductError as error:
        return error.type
