"""The socket that callers connect to."""

import os
from contextlib import suppress
from typing import Any

from twisted.application.service import Service
from twisted.internet.defer import Deferred
from twisted.internet.protocol import Factory

from appduct.core.interfaces import Clock
from appduct.daemon.addresses import BACKLOG
from appduct.daemon.control_gate import Gate
from appduct.protocol.errors import AppductError
from appduct.state.directory import write_private
from appduct.system.loopback import Endpoint
from appduct.system.serving import listen_for_callers


class ControlListener(Service):
    def __init__(
        self, reactor: Any, path: str, group: str | int | None, callers: Factory[Any], clock: Clock
    ) -> None:
        self._reactor, self._path, self._group = reactor, path, group
        self._callers, self._clock = callers, clock
        self._gate: Gate | None = None

    def startService(self) -> None:
        super().startService()  # type: ignore[no-untyped-call]
        try:
            self._port = listen_for_callers(
                self._reactor, self._path, self._group, BACKLOG, self._callers, self._guard
            )
        except OSError as error:
            message = f"Cannot listen on {self._path}: {error.strerror or error}."
            raise AppductError("connection_error", message) from None

    def stopService(self) -> Deferred[None]:
        super().stopService()  # type: ignore[no-untyped-call]
        return Deferred.fromCoroutine(self._stop())

    def _guard(self, endpoint: Endpoint) -> Gate:
        write_private(self._path, endpoint.encode())
        # While it is open, Windows lets nobody delete it, which would leave this daemon out of reach.
        self._endpoint_file = open(self._path, "rb")  # noqa: SIM115 (the stop closes it)
        self._gate = Gate(endpoint, self._callers, self._clock)
        return self._gate

    async def _stop(self) -> None:
        # The socket's file may be gone already, with the rest of a throwaway state directory.
        if self._gate:
            self._endpoint_file.close()
            with suppress(OSError):
                os.unlink(self._path)
            self._gate.turn_all_away()
        with suppress(OSError):
            await self._port.stopListening()
