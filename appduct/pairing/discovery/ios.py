"""An Xcode project's `Info.plist`."""

import plistlib
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from appduct.pairing.discovery.findings import Finding, finding, read_code, reading

_LEVELS = 2
_SKIPPED = re.compile(
    r"Pods|build|node_modules|DerivedData|\..*|.*\.(app|appex|framework|xcframework|xcarchive)"
)
_VARIABLE = re.compile(r"\$[({](\w+)[)}]")
_DEEPEST_VARIABLE = 4


def find(root: Path) -> Iterator[Finding]:
    for directory in _directories(root):
        if (path := directory / "Info.plist") in _children(directory):
            # A target's folder sits beside its Xcode project.
            project = root if directory == root else directory.parent
            yield finding(path, [_resolve(value, project) for value in _url_schemes(path)])


def _directories(root: Path, levels: int = _LEVELS) -> Iterator[Path]:
    yield root
    for child in _children(root) if levels else []:
        if not _SKIPPED.fullmatch(child.name):
            yield from _directories(child, levels - 1)


def _children(path: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(path.iterdir())
    return []


def _url_schemes(path: Path) -> Iterator[str]:
    with reading(path):
        data = path.read_bytes().lstrip()
        plist = plistlib.loads(
            data, fmt=plistlib.FMT_BINARY if data.startswith(b"bplist") else plistlib.FMT_XML
        )
    for url_type in _list_at(plist, "CFBundleURLTypes"):
        yield from (scheme for scheme in _list_at(url_type, "CFBundleURLSchemes") if isinstance(scheme, str))


def _list_at(parent: object, key: str) -> list[object]:
    value = parent.get(key) if isinstance(parent, dict) else None
    return value if isinstance(value, list) else []


def _resolve(value: str, project: Path) -> str:
    """Fills in each build setting that has the same value wherever the project sets it."""
    if not _VARIABLE.search(value):
        return value
    files = [
        path
        for directory in _directories(project)
        for path in _children(directory)
        if path.suffix in (".xcconfig", ".pbxproj")
    ]
    settings = "\n".join(map(read_code, files))

    def substitute(variable: re.Match[str]) -> str:
        assigned = re.findall(rf'^[ \t]*"?{variable[1]}(?:\[.*\])?"?[ \t]*=(.*)', settings, re.MULTILINE)
        values = {each.strip(' \t;"') for each in assigned} - {"$(inherited)"}
        return values.pop() if len(values) == 1 else variable[0]

    for _ in range(_DEEPEST_VARIABLE):
        value = _VARIABLE.sub(substitute, value)
    return value
