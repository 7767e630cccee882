"""Bounds what a connection can cost until it has shown the token. Any local process can open one."""

from typing import Any

from twisted.internet.protocol import connectionDone
from twisted.protocols.policies import WrappingFactory
from twisted.python.failure import Failure

from appduct.system.no_delay import QuietNoDelay

MOST_STRANGERS = 64
STRANGER_SECONDS = 10
# A browser sends along the cookies of every other server on this host.
STRANGER_BYTES = 128 * 1024


class Visit(QuietNoDelay):
    factory: "Door"
    transport: Any

    def makeConnection(self, transport: Any) -> None:
        door = self.factory
        self._received = 0
        # The oldest gives way, so that connections which stall cannot keep a page out.
        if len(door.strangers) >= MOST_STRANGERS:
            next(iter(door.strangers)).turn_out()
        door.strangers[self] = door.clock.callLater(STRANGER_SECONDS, self.turn_out)
        super().makeConnection(transport)  # type: ignore[no-untyped-call]

    def dataReceived(self, data: bytes) -> None:
        self._received += len(data)
        if self._received > STRANGER_BYTES and self in self.factory.strangers:
            self.turn_out()
        else:
            super().dataReceived(data)  # type: ignore[no-untyped-call]

    def admit(self) -> None:
        timer = self.factory.strangers.pop(self, None)
        if timer and timer.active():
            timer.cancel()

    def turn_out(self) -> None:
        self.admit()
        self.transport.abortConnection()

    def connectionLost(self, reason: Failure = connectionDone) -> None:
        self.admit()
        super().connectionLost(reason)  # type: ignore[no-untyped-call]


class Door(WrappingFactory):
    protocol = Visit
    noisy = False

    def __init__(self, site: Any, clock: Any) -> None:
        super().__init__(site)  # type: ignore[no-untyped-call]
        self.clock = clock
        self.strangers: dict[Visit, Any] = {}

    def turn_all_out(self) -> None:
        for visit in list(self.protocols):
            visit.turn_out()
