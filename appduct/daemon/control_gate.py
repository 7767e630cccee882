"""The daemon's side of the proofs, where the control socket is a TCP port that any program can reach."""

import hmac
from typing import Any

from twisted.internet.protocol import Factory, Protocol, connectionDone
from twisted.python.failure import Failure

from appduct.core.interfaces import Clock, stop
from appduct.system.loopback import ANSWER_BYTES, GREETING_BYTES, Endpoint, new_nonce

MOST_UNPROVEN = 64
PROOF_SECONDS = 10


class Gate(Factory):
    """Hands a connection to `callers` once it has proved itself."""

    noisy = False

    def __init__(self, endpoint: Endpoint, callers: Factory[Any], clock: Clock) -> None:
        self.endpoint, self.callers, self.clock = endpoint, callers, clock
        # The oldest first.
        self.unproven: list[_Unproven] = []

    def buildProtocol(self, addr: Any) -> Protocol:
        return _Unproven(self)

    def make_room(self) -> None:
        """Strangers go first, so that they cannot crowd out a caller that is halfway in."""
        if len(self.unproven) >= MOST_UNPROVEN:
            min(self.unproven, key=lambda each: each.has_greeted).turn_away()

    def turn_all_away(self) -> None:
        for each in list(self.unproven):
            each.turn_away()


class _Unproven(Protocol):
    transport: Any

    def __init__(self, gate: Gate) -> None:
        self._gate, self._received, self._answer = gate, b"", b""

    @property
    def has_greeted(self) -> bool:
        return bool(self._answer)

    def connectionMade(self) -> None:
        self._gate.make_room()
        self._gate.unproven.append(self)
        self._patience = self._gate.clock.callLater(PROOF_SECONDS, self.turn_away)
        self.transport.setTcpNoDelay(True)

    def dataReceived(self, data: bytes) -> None:
        self._received += data
        if self not in self._gate.unproven:
            self._received = b""
        elif not self.has_greeted:
            if len(self._received) >= GREETING_BYTES:
                self._take_greeting()
        elif len(self._received) >= ANSWER_BYTES:
            self._take_answer()

    def connectionLost(self, reason: Failure = connectionDone) -> None:
        self._leave()

    def turn_away(self) -> None:
        self._leave()
        self.transport.abortConnection()

    def _take_greeting(self) -> None:
        endpoint, greeting, self._received = self._gate.endpoint, self._received, b""
        caller_nonce, daemon_nonce = greeting[-33:-1].decode("ascii", "replace"), new_nonce()
        if hmac.compare_digest(greeting, endpoint.greeting(caller_nonce)):
            self._answer = endpoint.answer(caller_nonce, daemon_nonce)
            self.transport.write(endpoint.challenge(caller_nonce, daemon_nonce))
        else:
            self.turn_away()

    def _take_answer(self) -> None:
        if not hmac.compare_digest(self._received[:ANSWER_BYTES], self._answer):
            self.turn_away()
            return
        self._leave()
        caller = self.transport.protocol = self._gate.callers.buildProtocol(self.transport.getPeer())
        assert caller
        caller.makeConnection(self.transport)
        if requests := self._received[ANSWER_BYTES:]:
            caller.dataReceived(requests)

    def _leave(self) -> None:
        stop(self._patience)
        if self in self._gate.unproven:
            self._gate.unproven.remove(self)
