"""One blocking connection to the daemon, which carries one request at a time."""

# The `socket` module wraps this one, and building its enums takes a twentieth of a short command's time.
import _socket
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from msgspec import Raw

from appduct.control import messages
from appduct.control.messages import ConnectionLost, Inbox, NoAnswer, OnNotice, StaleConnection
from appduct.protocol.contract import Message, Method, Notice, P, R
from appduct.system import input_waiter

_READ_BYTES = 256 * 1024

# Spends a moment on other work of this thread. It is given the seconds that the wait has lasted.
Meanwhile = Callable[[float], None]


class Connection:
    def __init__(self, connected: _socket.socket) -> None:
        self.socket = connected
        connected.settimeout(messages.ANSWER_SECONDS)
        self._wait_for_input = input_waiter(connected)
        self._inbox = Inbox()
        self._last_id = 0

    def request(
        self,
        method: Method[P, R],
        params: P | None = None,
        on_notice: OnNotice | None = None,
        meanwhile: Meanwhile | None = None,
    ) -> R:
        """If anything but the daemon's answer ends this, the request is cancelled."""
        self._last_id += 1
        line = messages.request_line(self._last_id, method, params)
        try:
            try:
                self.socket.sendall(line)
            except TimeoutError:
                raise NoAnswer(messages.SILENT) from None
            except OSError:
                raise StaleConnection(messages.LOST) from None
            for message in self._incoming(meanwhile):
                if isinstance(message, Notice):
                    if on_notice:
                        on_notice(message)
                # A line that the daemon cannot read is refused with no id.
                elif message.id in (self._last_id, None):
                    reply = message
                    break
        except BaseException:
            with suppress(OSError):
                self.socket.setblocking(False)
                self.socket.send(messages.cancel_line(self._last_id))
            self.close()
            raise
        return messages.reply_of(method, reply)

    def last_hints(self) -> list[str]:
        """What the daemon says until it closes. One that is saving its sessions answers no ping."""
        self.socket.settimeout(None)
        with suppress(ConnectionError):
            while data := self.socket.recv(_READ_BYTES):
                self._inbox.feed(data)
        return [message.hint for message in self._inbox if isinstance(message, Notice) and message.hint]

    @property
    def is_closed(self) -> bool:
        return self.socket.fileno() < 0

    def interrupt(self) -> None:
        """Ends the request that another thread is blocked in."""
        with suppress(OSError):
            self.socket.shutdown(_socket.SHUT_RDWR)

    def close(self) -> None:
        self.socket.close()

    def _incoming(self, meanwhile: Meanwhile | None = None) -> Iterator[Message[Raw] | Notice]:
        while True:
            yield from self._inbox
            try:
                if not self._hears_soon(meanwhile):
                    self.socket.sendall(messages.PING)
                data = self.socket.recv(_READ_BYTES)
            except TimeoutError:
                raise NoAnswer(messages.SILENT) from None
            except ConnectionError:
                data = b""
            if not data:
                raise ConnectionLost(messages.LOST)
            self._inbox.feed(data)

    def _hears_soon(self, meanwhile: Meanwhile | None) -> bool:
        if meanwhile is None:
            return bool(self._wait_for_input(messages.QUIET_SECONDS * 1000))
        began = time.monotonic()
        while not self._wait_for_input(2):
            if (waited := time.monotonic() - began) > messages.QUIET_SECONDS:
                return False
            meanwhile(waited)
        return True
