"""Applies a changed config.json to the running daemon, as far as that needs no restart."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from msgspec.structs import fields, replace
from twisted.application.service import Service
from twisted.logger import Logger

from appduct.core.config import Config
from appduct.daemon.process import load_config
from appduct.protocol.contract import ConfigChanges
from appduct.protocol.errors import AppductError
from appduct.protocol.pins import pin_of
from appduct.state.directory import StateDir
from appduct.state.keys import load_or_make_key
from appduct.system.serving import on_reload_signal

# These choose the sockets and the key, which are opened once.
_NEED_A_RESTART = {"wssPort", "wssHost", "webPort", "metricsPort", "socketPath", "socketGroup", "keyPath"}

_log = Logger(namespace="appduct")


class Reloader(Service):
    """Every part reads the one `Config`, which changes in place. `apply` updates what derives from it."""

    def __init__(
        self,
        reactor: Any,
        state: StateDir,
        config: Config,
        overrides: dict[str, Any],
        pin: str,
        apply: Callable[[], None],
    ) -> None:
        self._reactor, self._state, self._config = reactor, state, config
        self._overrides, self._pin, self._apply = overrides, pin, apply

    def startService(self) -> None:
        super().startService()  # type: ignore[no-untyped-call]
        on_reload_signal(lambda: self._reactor.callFromThread(self._reload_on_signal))

    def unapplied(self) -> ConfigChanges:
        try:
            return self._changes(self._load())
        except AppductError as error:
            return ConfigChanges([], [], error.message)

    def reload(self) -> ConfigChanges:
        """Raises AppductError for a bad config, and leaves the running one in force."""
        try:
            wanted = self._load()
        except AppductError as error:
            message = f"{error.message} The running config stays in force."
            _log.error("Cannot reload: {message}", message=message)
            raise AppductError(error.type, message) from None
        changes = self._changes(wanted)
        for field in fields(Config):
            if field.encode_name in changes.reloadable:
                setattr(self._config, field.name, getattr(wanted, field.name))
        self._apply()
        _log.info(
            "Reloaded the config. Applied: {applied}. Needs a restart: {waiting}.",
            applied=", ".join(changes.reloadable) or "nothing",
            waiting=", ".join(changes.needs_restart) or "nothing",
        )
        return changes

    def _reload_on_signal(self) -> None:
        if self.running:
            with suppress(AppductError):
                self.reload()

    def _load(self) -> Config:
        return replace(load_config(self._state), **self._overrides)

    def _changes(self, wanted: Config) -> ConfigChanges:
        changed = [
            field.encode_name
            for field in fields(Config)
            if getattr(wanted, field.name) != getattr(self._config, field.name)
        ]
        waiting = [key for key in changed if key in _NEED_A_RESTART]
        if "keyPath" not in changed and self._has_another_key():
            waiting.append("keyPath")
        return ConfigChanges([key for key in changed if key not in _NEED_A_RESTART], waiting)

    def _has_another_key(self) -> bool:
        path = self._state.resolve(self._config.key_path)
        try:
            return not os.path.exists(path) or pin_of(load_or_make_key(path).public_key()) != self._pin
        except AppductError:
            return True
