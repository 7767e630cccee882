"""The strings that only a live SDK carries."""

SCRIPT_SUFFIXES = (".js", ".mjs", ".cjs", ".jsbundle", ".bundle", ".hbc")

_ANYWHERE = (b"appduct-js-live-core", b"appduct-dart-core/")
_IN_DEX = (
    b"appduct-kotlin-live-core",
    b"com/callstack/appduct/AppductNativeMarker",
    b"com/callstackincubator/appduct/AppductNativeMarker",
)
_IN_APPLE_BINARIES = (b"appduct-swift-live-core", b"AppductCoreMarker", b"RCTNativeAppduct")

LONGEST = max(map(len, _ANYWHERE + _IN_DEX + _IN_APPLE_BINARIES))
# Every marker holds this, so one search rules out most of a file.
COMMON = b"ppduct"


def markers_for(name: str) -> tuple[bytes, ...]:
    """A script may name a native class, to look for it, in a build that lacks the class."""
    if name.endswith(SCRIPT_SUFFIXES):
        return _ANYWHERE
    return _ANYWHERE + (_IN_DEX if name.endswith(".dex") else _IN_APPLE_BINARIES)
