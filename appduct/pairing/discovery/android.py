"""An Android app module's Gradle script and manifests."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from appduct.pairing.discovery.findings import Finding, finding, read_code, reading

_ANDROID = "{http://schemas.android.com/apk/res/android}"
# A debug build merges these two, and has the filters of both.
_SOURCE_SETS = ("main", "debug")


def find(root: Path, *, with_host: bool = False) -> Iterator[Finding]:
    """`with_host` takes the filters that name a host, in place of those that do not."""
    for module in root / "app", root / "android" / "app":
        scripts = [path for name in ("build.gradle.kts", "build.gradle") if (path := module / name).is_file()]
        gradle = read_code(scripts[0]) if scripts else ""
        if scripts and not with_host:
            # Build variants that differ leave no way to tell which one is installed.
            yield finding(scripts[0], [" or ".join(_placeholder(gradle, "appductScheme"))])
        yield from _in_manifests(module, gradle, with_host)


def _placeholder(gradle: str, name: str) -> list[str]:
    """The literal values that a manifest placeholder or a property is given, in Groovy or Kotlin."""
    key = rf"""\b{re.escape(name)}(?:["']\s*,|["']?\s*\]?\s*(?::|=|to\b)|[ \t])"""
    literals = re.finditer(rf"""{key}\s*(["'])([^"'\n]*)\1([ \t]*[+.])?""", gradle)
    return list(dict.fromkeys(literal[2] + ("…" if literal[3] else "") for literal in literals))


def _in_manifests(module: Path, gradle: str, with_host: bool) -> list[Finding]:
    found = [
        finding(path, [_resolve(value, module, gradle) for value in _view_schemes(path, with_host)])
        for source_set in _SOURCE_SETS
        if (path := module / "src" / source_set / "AndroidManifest.xml").is_file()
    ]
    declared = [each for each in found if each.schemes]
    merged = [scheme for each in declared for scheme in each.schemes]
    return [declared[0]._replace(schemes=merged)] if declared else found


def _view_schemes(manifest: Path, with_host: bool) -> Iterator[str]:
    # `<queries>` holds VIEW intents too, but those are other apps' and are not filters.
    for intent_filter in _parse(manifest).iter("intent-filter"):
        is_view = "android.intent.action.VIEW" in _attributes(intent_filter, "action", "name")
        if is_view and bool(_attributes(intent_filter, "data", "host")) == with_host:
            yield from _attributes(intent_filter, "data", "scheme")


def _attributes(parent: ElementTree.Element, tag: str, name: str) -> list[str]:
    return [value for child in parent.iterfind(tag) if (value := child.get(_ANDROID + name))]


def _resolve(value: str, module: Path, gradle: str) -> str:
    def substitute(reference: re.Match[str]) -> str:
        values = _placeholder(gradle, reference[1])
        # A suffix makes the id of the installed build differ from the literal.
        is_suffixed = reference[1] == "applicationId" and "applicationIdSuffix" in gradle
        return values[0] if len(values) == 1 and not is_suffixed else reference[0]

    value = re.sub(r"\$\{(\w+)\}", substitute, value)
    if value.startswith("@string/"):
        for source_set in reversed(_SOURCE_SETS):
            for path in sorted(module.glob(f"src/{source_set}/res/values/*.xml")):
                for string in _parse(path).iterfind("string"):
                    if f"@string/{string.get('name')}" == value:
                        return (string.text or "").strip().strip('"')
    return value


def _parse(path: Path) -> ElementTree.Element:
    with reading(path):
        return ElementTree.fromstring(path.read_bytes())
