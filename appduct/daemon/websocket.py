"""Our WebSocket settings: text messages of a bounded size, and a real close frame for every refusal."""

from collections import deque
from http import HTTPStatus
from typing import Any

import txaio
from autobahn.twisted.websocket import WebSocketServerFactory, WebSocketServerProtocol
from twisted.internet.protocol import connectionDone
from twisted.python.failure import Failure
from websockets.frames import apply_mask  # type: ignore[attr-defined]

from appduct.daemon.flow_control import FlowControl
from appduct.protocol.closes import Close
from appduct.protocol.limits import MAX_FRAME_BYTES
from appduct.system.no_delay import set_no_delay

_BINARY = WebSocketServerProtocol.MESSAGE_TYPE_BINARY
_MAX_HANDSHAKE_BYTES = 64 * 1024
# How far past the current frame one step reads. Less after small frames, since each costs as much to handle.
_MIN_READ_AHEAD, _MAX_READ_AHEAD = 256, 8192


def make_factory(reactor: Any) -> WebSocketServerFactory:
    factory = WebSocketServerFactory(server=None, reactor=reactor)
    factory.setProtocolOptions(
        versions=[13],
        webStatus=False,
        failByDrop=False,
        # Firefox closes with 1001 as a page reloads, and a reply of 1000 would end its session.
        echoCloseCodeReason=True,
        # One `bytes.decode` of the whole message does this faster.
        utf8validateIncoming=False,
        # Autobahn's own unmasking costs a third of a small frame's time: see `onFrameData`.
        applyMask=False,
        # The pre-claim timer covers the handshake.
        openHandshakeTimeout=0,
        # Autobahn rounds its timers down to a whole second, so its default of 1 can lose the close frame.
        closeHandshakeTimeout=3,
        allowNullOrigin=True,
    )
    return factory


class TextSocket(WebSocketServerProtocol):
    """Subclasses implement `take_text`, which must also check that the bytes are UTF-8."""

    # Autobahn would log what peers send.
    log = txaio.make_logger()  # type: ignore[attr-defined]
    log.set_log_level("none")

    flow: FlowControl

    def __init__(self, factory: WebSocketServerFactory) -> None:
        super().__init__()
        self.factory = factory
        self.closed_with: Close | None = None
        self._is_deaf = False
        self._unread: deque[bytes] = deque()
        self._read_to = self._handshake_bytes = self._message_bytes = self._frame_bytes_left = 0
        self._read_ahead = _MIN_READ_AHEAD
        self._parts: list[bytes] = []

    def connectionMade(self) -> None:
        super().connectionMade()
        # Autobahn's `tcpNoDelay` option has no effect: it is read before it is set.
        set_no_delay(self.flow.transport)

    def take_text(self, text: bytes) -> None:
        raise NotImplementedError

    def send_frame(self, frame: bytes) -> None:
        if self.state == self.STATE_OPEN:
            self.sendFrame(self.MESSAGE_TYPE_TEXT, frame)

    @property
    def unsent_bytes(self) -> int:
        return self.flow.unsent_bytes

    @property
    def is_inside_message(self) -> bool:
        return self._message_bytes > 0

    def close_with(self, close: Close) -> None:
        self._is_deaf = True
        self._parts.clear()
        self.start_closing(close)

    def start_closing(self, close: Close) -> None:
        """Sends the close frame, and goes on taking messages until the peer's."""
        if self.state == self.STATE_OPEN:
            self.closed_with = close
            # `sendClose` refuses most of the protocol's codes.
            self.sendCloseFrame(close.code, close.reason.encode())
        elif self.state == self.STATE_CONNECTING:
            self.dropConnection(abort=True)

    def dataReceived(self, data: bytes) -> None:
        self._unread.append(data)

    def step(self) -> bool:
        unread = self._unread
        if self.state == self.STATE_CLOSED:
            unread.clear()
        if not unread:
            return False
        wanted = self._frame_bytes_left + self._read_ahead
        if self.state == self.STATE_CONNECTING:
            wanted = _MAX_READ_AHEAD
            if self._handshake_bytes > _MAX_HANDSHAKE_BYTES:
                self.failHandshake("", HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE)
                return True
            self._handshake_bytes += min(wanted, len(unread[0]) - self._read_to)
        pieces = [self.data]
        while unread and wanted:
            piece = unread[0][self._read_to : self._read_to + wanted]
            pieces.append(piece)
            wanted -= len(piece)
            self._read_to += len(piece)
            if self._read_to == len(unread[0]):
                unread.popleft()
                self._read_to = 0
        # What Autobahn's `dataReceived` does, less the debug line that it formats for every read.
        self.data = b"".join(pieces)
        self.consumeData()
        return bool(unread)

    def connectionLost(self, reason: Failure = connectionDone) -> None:
        while self.state != self.STATE_CONNECTING and self.step():
            pass
        super().connectionLost(reason)
        if self.closeHandshakeTimeoutCall is not None:
            self.closeHandshakeTimeoutCall.cancel()

    # Autobahn has parsed and checked each frame's header by here. Its own versions of these three hooks
    # keep statistics and make a Deferred for each message, so only control frames go on to them.

    def onFrameBegin(self) -> None:
        frame: Any = self.current_frame
        if frame.opcode > _BINARY:
            super().onFrameBegin()
            return
        length = self._frame_bytes_left = frame.length
        self._read_ahead = _MAX_READ_AHEAD if length > 100 else _MIN_READ_AHEAD
        self._message_bytes += length
        if frame.opcode == _BINARY:
            self.refuse(Close.BINARY_FRAME)
        elif self._message_bytes > MAX_FRAME_BYTES:
            self.refuse(Close.MESSAGE_TOO_BIG)

    def onFrameData(self, payload: bytes) -> None:
        frame: Any = self.current_frame
        if mask := frame.mask:
            if len(payload) < frame.length:
                turn = (self.current_frame_masker.pointer() - len(payload)) % 4
                mask = mask[turn:] + mask[:turn]
            payload = apply_mask(payload, mask)
        if frame.opcode > _BINARY:
            super().onFrameData(payload)
        elif payload:
            self._frame_bytes_left -= len(payload)
            if not self._is_deaf:
                self._parts.append(payload)

    def onFrameEnd(self) -> None:
        frame: Any = self.current_frame
        if frame.opcode > _BINARY:
            super().onFrameEnd()
            return
        self.current_frame = None  # type: ignore[assignment]
        self.inside_message = not frame.fin
        if frame.fin:
            text, self._parts, self._message_bytes = b"".join(self._parts), [], 0
            if not (self._is_deaf or self.failedByMe):
                self.take_text(text)

    def refuse(self, close: Close, cause: str = "") -> None:
        self.close_with(close)

    def sendData(self, data: bytes, sync: bool = False, chopsize: int | None = None) -> None:
        self.flow.send(data)

    def dropConnection(self, abort: bool = False) -> None:
        self.flow.flush_for_closing()
        super().dropConnection(abort)
        # TLS would keep the socket until the peer's own goodbye, which a frozen app never sends.
        self.flow.loseConnection()

    def sendHttpErrorResponse(self, code: int, reason: str, responseHeaders: Any = None) -> None:
        # Autobahn's reason repeats the peer's own text.
        super().sendHttpErrorResponse(int(code), HTTPStatus(code).phrase, responseHeaders)  # type: ignore[no-untyped-call]
