"""Where the state lives. Every command loads this, so it keeps to cheap imports."""

import json
import os
import stat

from appduct import system
from appduct.protocol.errors import AppductError
from appduct.protocol.text import quoted


class StateDir:
    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        named = path or os.environ.get("APPDUCT_STATE_DIR")
        self.is_named = bool(named)
        self.path = os.path.abspath(os.path.expanduser(named or "~/.appduct"))

    def exists(self) -> bool:
        return os.path.isdir(self.path)

    def file(self, name: str) -> str:
        return os.path.join(self.path, name)

    def resolve(self, configured: str) -> str:
        """A path from the config, which may be relative to this directory."""
        return self.file(os.path.expanduser(configured))

    def socket_path(self, configured: str | None) -> str:
        path = self.resolve(configured or "daemon.sock")
        check_socket_path(path)
        return path

    def last_socket_path(self) -> str | None:
        """Where the latest daemon listened, which the config may no longer say."""
        try:
            with open(self.file("socket-path"), "rb") as file:
                return os.fsdecode(file.read())
        except OSError:
            return None

    def check(self) -> None:
        """Refuses a directory in which another user could plant a socket, a key or a policy."""
        try:
            status = os.stat(self.path)
            is_anothers = system.is_another_users(self.path, status)
            fix = system.fix_for_writable_directory(self.path, status)
        except FileNotFoundError:
            return
        except OSError as error:
            raise self._unusable(f"cannot be read: {error.strerror}") from None
        if not stat.S_ISDIR(status.st_mode):
            raise self._unusable("is not a directory")
        if is_anothers:
            raise self._unusable("belongs to another user. To use their daemon, set APPDUCT_SOCKET")
        if fix:
            raise self._unusable(f"can be written by other users. Run {fix}")

    def create(self) -> None:
        self.check()
        try:
            system.make_directory(self.path)
            self.check()
            system.make_directory_private(self.path)
        except OSError as error:
            raise self._unusable(f"cannot be made: {error.strerror}") from None

    def read_config(self) -> dict[str, object]:
        """The config as it was written. Only the daemon checks its keys."""
        return read_json_object(self.file("config.json")) or {}

    def _unusable(self, cause: str) -> AppductError:
        return AppductError("connection_error", f"The state directory {self.path} {cause}.")


def check_socket_path(path: str) -> None:
    longest = system.LONGEST_SOCKET_PATH
    if len(os.fsencode(path)) > longest:
        raise AppductError(
            "connection_error",
            f"{path} is over the socket path limit of {longest} bytes. "
            "Use a shorter state directory, or set `socketPath` in its config.json.",
        )


def read_json_object(path: str) -> dict[str, object] | None:
    """A settings file, or None when there is no such file."""
    try:
        with open(path, "rb") as file:
            saved = file.read()
        # An editor, or `touch`, leaves a new file empty.
        text = saved.decode(json.detect_encoding(saved)).strip() and saved
        value = json.loads(text or "{}", object_pairs_hook=_without_repeats)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise AppductError("validation_error", f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise AppductError("validation_error", f"{path} is not valid JSON: {error}.") from None
    if not isinstance(value, dict):
        raise AppductError("validation_error", f"{path} must hold a JSON object.")
    return value


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members: dict[str, object] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key {quoted(key)} is there twice")
        members[key] = value
    return members


def write_private(path: str, data: bytes, *, overwrite: bool = True) -> None:
    """Writes a private file that is never seen half-written. Without `overwrite`, raises FileExistsError."""
    draft = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(draft, "xb", opener=system.open_private) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        system.publish_file(draft, path, overwrite)
    finally:
        if os.path.lexists(draft):
            os.unlink(draft)
