"""Tells whether a build carries a live SDK. `checkup` is the other half of the command."""

import os
import zipfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from appduct.doctor import kinds, members
from appduct.doctor.markers import SCRIPT_SUFFIXES
from appduct.doctor.members import Member, NoVerdict, reading
from appduct.doctor.search import Search, Signal
from appduct.protocol.errors import AppductError
from appduct.protocol.text import printable


class Kind(NamedTuple):
    platform: str
    format: str
    check: Callable[[list[Member]], None]


_APP = Kind("ios", "app", kinds.check_app)
_WEB_DIRECTORY = Kind("web", "directory", kinds.check_web)
_BUNDLE = Kind("js", "bundle", kinds.check_bundle)
_ARCHIVES = {
    ".ipa": Kind("ios", "ipa", kinds.check_ipa),
    ".apk": Kind("android", "apk", kinds.check_apk),
    ".aab": Kind("android", "aab", kinds.check_aab),
    ".zip": Kind("web", "zip", kinds.check_web),
}
_NOT_CHECKED = [
    "whether tools' handlers, descriptions and schemas are in it. An inert SDK does not remove them; in "
    "JavaScript, the Vite, Next.js and Metro plugins do.",
    "source maps, and code that the app loads later.",
]


class Report(NamedTuple):
    artifact: str
    platform: str
    format: str
    signals: list[Signal]

    @property
    def not_checked(self) -> list[str]:
        """What "absent" could be taken to promise, and does not."""
        return [] if self.signals else _NOT_CHECKED

    def data(self) -> dict[str, object]:
        return {
            "artifact": self.artifact,
            "platform": self.platform,
            "format": self.format,
            "present": bool(self.signals),
            "signals": [signal._asdict() for signal in self.signals],
            "notChecked": self.not_checked,
        }


def inspect(artifact: str) -> Report:
    """Raises `inspection_error` unless the whole artifact was read, and is what its name says."""
    path = Path(os.path.abspath(artifact))
    search = Search()
    try:
        with reading("it"), ExitStack() as stack:
            kind, files = _open(path, stack)
            if kind.platform == "web":
                kind = _expo_export(files) or kind
            kind.check(files)
            search.through(files)
            if search.blind_spot and not search.signals and kind.platform == "web":
                raise NoVerdict(search.blind_spot)
    except NoVerdict as cause:
        raise AppductError("inspection_error", printable(f"No verdict on {path}: {cause}.")) from None
    return Report(str(path), kind.platform, kind.format, search.signals)


def _expo_export(files: list[Member]) -> Kind | None:
    """An export for the web alone is a web build like any other."""
    platforms = kinds.expo_platforms(files)
    if platforms <= {"web"}:
        return None
    return Kind(platforms.pop() if len(platforms) == 1 else "js", "expo-export", kinds.check_expo_export)


def _open(path: Path, stack: ExitStack) -> tuple[Kind, list[Member]]:
    suffix = path.suffix.lower()
    if path.is_dir():
        if suffix in _ARCHIVES:
            raise NoVerdict(f"it is a directory, and a {suffix} is an archive")
        return _APP if suffix == ".app" else _WEB_DIRECTORY, members.of_directory(path)
    file = members.of_file(path, path.name)
    if suffix in SCRIPT_SUFFIXES:
        return _BUNDLE, [file]
    if suffix in _ARCHIVES:
        return _ARCHIVES[suffix], members.of_archive(stack.enter_context(zipfile.ZipFile(path)))
    known = ", ".join([*_ARCHIVES, *SCRIPT_SUFFIXES])
    raise NoVerdict(f"it is not an .app directory, a web build's directory, or a file that ends in {known}")
