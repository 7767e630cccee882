"""The strings that only a live SDK carries, and the code in which none would show."""

import re

SCRIPT_SUFFIXES = (".js", ".mjs", ".cjs", ".jsbundle", ".bundle", ".hbc")

_ANYWHERE = (b"appduct-js-live-core", b"appduct-dart-core/")
_IN_DEX = (
    b"appduct-kotlin-live-core",
    b"com/callstack/appduct/AppductNativeMarker",
    b"com/callstackincubator/appduct/AppductNativeMarker",
)
_IN_APPLE_BINARIES = (b"appduct-swift-live-core", b"AppductCoreMarker", b"RCTNativeAppduct")

ALL = _ANYWHERE + _IN_DEX + _IN_APPLE_BINARIES
LONGEST = max(map(len, ALL))
# Every marker holds this, so one search rules out most of a file.
COMMON = b"ppduct"

# The Python SDK and the Kotlin SDK outside Android are the same in every build.
UNMARKED_SUFFIXES = {"Python": (".py", ".pyc", ".whl"), "Java": (".class",)}
# A server's bundle may leave the package to be loaded as it runs.
IMPORTS_SDK = re.compile(rb"""(?:\bfrom ?|\bimport ?\(?|\brequire\()["']appduct["']""")
# The tag that `appduct relay` prints. A page that ships with it asks each visitor's own machine for the SDK.
RELAY_TAG = re.compile(rb":[0-9]{1,5}/appduct\.js\b")


def markers_for(name: str, head: bytes) -> tuple[bytes, ...]:
    """Those that count in a file with this name, which starts with `head`."""
    if name.endswith(".dex") or head.startswith(b"dex\n"):
        return _ANYWHERE + _IN_DEX
    # A script may name a native class, to look for it, in a build that lacks the class.
    return _ANYWHERE if name.endswith(SCRIPT_SUFFIXES) else _ANYWHERE + _IN_APPLE_BINARIES
