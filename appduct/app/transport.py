"""A WebSocket on asyncio, pinned when the link has a pin.

It drives the sans-I/O layer of `websockets`, so that a batch of frames is one write.
"""

import asyncio
import itertools
import logging
import socket
import ssl
import weakref
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import cast

from websockets.client import ClientProtocol
from websockets.frames import CloseCode, Frame, Opcode
from websockets.protocol import State
from websockets.uri import WebSocketURI

from appduct.app.host import SocketListener
from appduct.app.trust import Target
from appduct.protocol.limits import MAX_FRAME_BYTES
from appduct.system.forking import register_at_fork

HANG_UP_SECONDS = 3

# Outside the program's tree of loggers, where `websockets` would write each frame, tokens too, at DEBUG.
_SILENT = logging.Logger("appduct.socket", logging.CRITICAL + 1)

_sockets: weakref.WeakSet[socket.socket] = weakref.WeakSet()


def _close_inherited_sockets() -> None:
    """A forked child's copy of a socket would keep the connection open after its parent has died."""
    for inherited in list(_sockets):
        inherited.close()


register_at_fork(after_in_child=_close_inherited_sockets)


def _unverified_tls() -> ssl.SSLContext:
    """The daemon's certificate is self-signed: trust comes from the pin."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context


class WebSocket(asyncio.Protocol):
    def __init__(self, loop: asyncio.AbstractEventLoop, target: Target, listener: SocketListener) -> None:
        self._loop = loop
        self._target = target
        self._listener = listener
        self._transport: asyncio.Transport | None = None
        self._opened = self._paused = self._ended = False
        self._fragments: list[bytes] = []
        self._pings: dict[bytes, Callable[[], None]] = {}
        self._ping_numbers = itertools.count()
        self._dial(tls=bool(target.pins))

    @property
    def writable(self) -> bool:
        return self._wire.state is State.OPEN and not self._paused and not self._ended

    def send(self, messages: Sequence[bytes]) -> None:
        # The daemon's close frame may have come in the same read as the message that is being answered.
        if self._wire.state is State.OPEN:
            for message in messages:
                self._wire.send_text(message)
            self._write()

    def ping(self, on_pong: Callable[[], None]) -> None:
        if self._wire.state is State.OPEN:
            token = b"%d" % next(self._ping_numbers)
            self._pings[token] = on_pong
            self._wire.send_ping(token)
            self._write()

    def close(self, code: int, reason: str) -> None:
        if self._wire.state is State.OPEN:
            self._wire.send_close(code, reason)
            self._write()
        elif not self._wire.close_rcvd:
            self.abort()

    def abort(self) -> None:
        self._end("the daemon stopped answering")

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        if self._ended:
            self._transport.abort()
        elif self._target.pins and (pin := self._peer_pin()) not in self._target.pins:
            self._end(f"its key has the pin {pin}, which this app does not trust", CloseCode.TLS_HANDSHAKE)
        else:
            self._wire.send_request(self._wire.connect())
            self._write()

    def data_received(self, data: bytes) -> None:
        self._wire.receive_data(data)
        self._write()
        for event in self._wire.events_received():
            if self._ended:
                return
            if isinstance(event, Frame):
                self._on_frame(event)
            elif self._wire.handshake_exc is None:
                self._opened = True
                self._listener.on_open()
        if self._transport and (self._wire.handshake_exc or self._wire.parser_exc):
            self._transport.abort()
        elif self._wire.close_rcvd:
            # The daemon hangs up once it has read what was sent before our close frame.
            self._loop.call_later(HANG_UP_SECONDS, self.abort)

    def connection_lost(self, error: Exception | None) -> None:
        self._transport = None
        if not (self._opened or self._ended or self._is_tls):
            # A bare payload does not say which listener it names, and this was not the web one.
            self._dial(tls=True)
        else:
            self._end(str(self._wire.handshake_exc or error or "the connection was lost"))

    def pause_writing(self) -> None:
        self._paused = True

    def resume_writing(self) -> None:
        self._paused = False
        self._loop.call_soon(self._listener.on_writable)

    def _dial(self, tls: bool) -> None:
        self._is_tls = tls
        uri = WebSocketURI(tls, str(self._target.link.address), self._target.link.port, "/", "")
        self._wire = ClientProtocol(uri, max_size=MAX_FRAME_BYTES, logger=_SILENT)
        self._dialling = self._loop.create_task(self._connect(uri))

    async def _connect(self, uri: WebSocketURI) -> None:
        family = socket.AF_INET if self._target.link.address.version == 4 else socket.AF_INET6
        tls, hostname = (_unverified_tls(), "") if uri.secure else (None, None)
        try:
            with ExitStack() as unless_connected:
                # asyncio turns Nagle's algorithm off only where the protocol is named.
                tcp = unless_connected.enter_context(socket.socket(family, proto=socket.IPPROTO_TCP))
                _sockets.add(tcp)
                tcp.setblocking(False)
                await self._loop.sock_connect(tcp, (uri.host, uri.port))
                unless_connected.pop_all()
            await self._loop.create_connection(lambda: self, sock=tcp, ssl=tls, server_hostname=hostname)
        except OSError as error:
            self._end(str(error) or "the connection was lost")

    def _peer_pin(self) -> str:
        from appduct.app.certificates import pin_in

        assert self._transport
        return pin_in(self._transport.get_extra_info("ssl_object").getpeercert(binary_form=True))

    def _on_frame(self, frame: Frame) -> None:
        if frame.opcode is Opcode.TEXT or (frame.opcode is Opcode.CONT and self._fragments):
            self._fragments.append(bytes(frame.data))
            if frame.fin:
                message, self._fragments = b"".join(self._fragments), []
                self._listener.on_message(message)
        elif frame.opcode is Opcode.PONG and bytes(frame.data) in self._pings:
            # A peer may answer only the latest of several pings.
            for token in list(self._pings):
                self._pings.pop(token)()
                if token == frame.data:
                    break

    def _write(self) -> None:
        data = b"".join(self._wire.data_to_send())
        if data and self._transport and not self._transport.is_closing():
            self._transport.write(data)

    def _end(self, cause: str, own_code: int = CloseCode.ABNORMAL_CLOSURE) -> None:
        if self._ended:
            return
        self._ended = True
        self._dialling.cancel()
        if self._transport:
            self._transport.abort()
        close = self._wire.close_rcvd
        code, reason = (close.code, close.reason) if close else (own_code, cause)
        self._listener.on_close(int(code), reason)
