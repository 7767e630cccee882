"""The npm package that matches this appduct. It is built on first use, and kept in the state directory.

`on_build` is called before a build, since that takes seconds. A failure is an AppductError.
"""

import hashlib
import tempfile
from collections.abc import Callable
from pathlib import Path

from appduct.javascript.building import build
from appduct.javascript.sources import read_sources
from appduct.protocol.errors import AppductError
from appduct.state.directory import StateDir


def archive(state: StateDir, on_build: Callable[[], object] = lambda: None) -> Path:
    """What a project depends on: `appduct-VERSION-HASH.tgz`. Every machine makes the same bytes."""
    return next(_built(state, on_build).glob("*.tgz"))


def archive_if_built(state: StateDir) -> Path | None:
    return next(_place(state, read_sources()).glob("*.tgz"), None)


def unpacked(state: StateDir, on_build: Callable[[], object] = lambda: None) -> Path:
    """The package's directory, with package.json and build/js."""
    return _built(state, on_build) / "package"


def _built(state: StateDir, on_build: Callable[[], object]) -> Path:
    sources = read_sources()
    place = _place(state, sources)
    # What is kept there gets run, so nobody else may be able to write it.
    state.create()
    if place.is_dir():
        return place
    try:
        place.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(
            prefix="draft-", dir=place.parent, ignore_cleanup_errors=True
        ) as draft:
            # One rename publishes a whole build, so two that run at once need no lock.
            build(sources, Path(draft), on_build).rename(place)
    except OSError as error:
        if not place.is_dir():
            message = f"The JavaScript package cannot be built in {place.parent}: {error.strerror}."
            raise AppductError("build_error", message) from None
    return place


def _place(state: StateDir, sources: dict[str, bytes]) -> Path:
    return Path(state.file("javascript"), _fingerprint(sources))


def _fingerprint(sources: dict[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name, content in sources.items():
        digest.update(f"{name}\0{len(content)}\0".encode() + content)
    return digest.hexdigest()[:16]
