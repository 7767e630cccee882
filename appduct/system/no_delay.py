"""Turns Nagle's algorithm off. macOS refuses once the peer has gone, and Twisted would log a traceback."""

import socket
from contextlib import suppress
from typing import Any

from twisted.protocols.policies import ProtocolWrapper


def set_no_delay(transport: Any, enabled: bool = True) -> None:
    with suppress(OSError):
        transport.getHandle().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, enabled)


class QuietNoDelay(ProtocolWrapper):
    """For Twisted's web server, which sets the option itself."""

    def setTcpNoDelay(self, enabled: bool) -> None:
        set_no_delay(self.transport, enabled)
