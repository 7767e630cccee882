"""Makes a plan's changes, all of them or none."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import TracebackType

from appduct.protocol.errors import AppductError
from appduct.setup import managers
from appduct.setup.changes import Action, Change, Install, NotEditable, contents


class Undo:
    """Puts back each file that it was told of, if its block ends in an exception or a Ctrl-C."""

    def __init__(self) -> None:
        self._saved: dict[Path, bytes | None] = {}
        self._new_directories: set[Path] = set()

    def remember(self, path: Path) -> None:
        if path not in self._saved:
            with suppress(NotEditable):
                self._saved[path] = contents(path)
            self._new_directories.update(above for above in path.parents if not os.path.lexists(above))

    def __enter__(self) -> "Undo":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if not error:
            return
        stuck = []
        for path, saved in reversed(self._saved.items()):
            try:
                if contents(path) != saved:
                    _write(path, saved)
            except (OSError, NotEditable):
                stuck.append(str(path))
        for directory in sorted(self._new_directories, reverse=True):
            with suppress(OSError):
                directory.rmdir()
        if stuck:
            cause = error.message if isinstance(error, AppductError) else "It was interrupted."
            raise AppductError("setup_error", f"{cause}\nThese could not be put back: {', '.join(stuck)}.")
        if isinstance(error, AppductError) and error.type == "setup_error":
            raise AppductError(
                error.type, f"{error.message}\nThe project's files are as they were."
            ) from None


def apply(changes: list[Change], undo: Undo, announce: Callable[[str], None]) -> None:
    for action in (action for change in changes for action in change.actions):
        try:
            _do(action, undo, announce)
        except OSError as error:
            where = error.filename or (action.command[0] if isinstance(action, Install) else action.path)
            raise AppductError("setup_error", f"{where}: {error.strerror}.") from None


def _do(action: Action, undo: Undo, announce: Callable[[str], None]) -> None:
    if isinstance(action, Install):
        for path in action.touches:
            undo.remember(path)
        announce(f"Running `{' '.join(action.command)}`…")
        managers.run(action)
    else:
        now = action.path.read_bytes() if action.path.exists() else None
        if now not in (action.before, action.after):
            raise AppductError("setup_error", f"{action.path} has changed meanwhile. Run this again.")
        undo.remember(action.path)
        _write(action.path, action.after)


def _write(path: Path, data: bytes | None) -> None:
    """In place, so a file keeps its owner, mode and links. Not emptied first, in case the disk is full."""
    if data is None:
        path.unlink(missing_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("r+b" if path.exists() else "wb") as file:
        file.write(data)
        file.truncate()
