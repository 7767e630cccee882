"""Small builds, laid out as the real tools lay them out."""

import io
import plistlib
import struct
import zipfile

JS, KOTLIN, SWIFT = b"appduct-js-live-core", b"appduct-kotlin-live-core", b"appduct-swift-live-core"
INFO = plistlib.dumps({"CFBundleExecutable": "Shop"}, fmt=plistlib.FMT_BINARY)


def dex(strings=b""):
    return b"dex\n035\0" + bytes(104) + strings + b"\0"


def macho(strings=b"", cryptid=0):
    uuid = struct.pack("<II16x", 0x1B, 24)
    encryption = struct.pack("<6I", 0x2C, 24, 16384, 16384, cryptid, 0)
    return struct.pack("<8I", 0xFEEDFACF, 0x0100000C, 0, 2, 2, 48, 0, 0) + uuid + encryption + strings


def universal(thin):
    return struct.pack(">7I", 0xCAFEBABE, 1, 0x0100000C, 0, 16384, len(thin), 14).ljust(16384, b"\0") + thin


def hermes(strings=b""):
    return struct.pack("<QI20xI", 0x1F1903C103BC1FC6, 96, 128 + len(strings)).ljust(128, b"\0") + strings


CLEAN = {
    "shop.apk": {"AndroidManifest.xml": b"\3\0", "classes.dex": dex()},
    "shop.aab": {"base/manifest/AndroidManifest.xml": b"\n", "base/dex/classes.dex": dex()},
    "Shop.ipa": {"Payload/Shop.app/Info.plist": INFO, "Payload/Shop.app/Shop": macho()},
    "Shop.app": {"Info.plist": INFO, "Shop": macho()},
    "dist": {"index.html": b"<script src=assets/index.js></script>", "assets/index.js": b"run()"},
    "site.zip": {"index.html": b"<script src=index.js></script>", "index.js": b"run()"},
}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def build(directory, name, changes=None):
    """The clean build of this name, with files added, replaced or, for None, left out."""
    files = {file: data for file, data in (CLEAN[name] | (changes or {})).items() if data is not None}
    path = directory / name
    if name in ("Shop.app", "dist"):
        path.mkdir()
        for file, data in files.items():
            (path / file).parent.mkdir(parents=True, exist_ok=True)
            (path / file).write_bytes(data)
    else:
        path.write_bytes(zipped(files))
    return path
