"""`appduct mcp`: serves one client on stdin and stdout, until stdin closes.

The event loop itself reads and writes. mcp's own stdio transport hands each read and write to a thread.
"""

import asyncio
import json
import selectors
from collections import deque
from contextlib import suppress
from io import RawIOBase
from typing import Self

from mcp import MCPError, types
from mcp.server import CallNext, HandlerResult
from mcp.server.runner import serve_loop
from mcp.shared.message import SessionMessage
from pydantic_core import from_json

from appduct.control.locator import Locator
from appduct.mcp.server import Context, build_server
from appduct.system.foreground import selectable, when_asked_to_end

_READ_BYTES = 64 * 1024
_MOST_UNSENT_BYTES = 1024 * 1024
_LAST_WRITE_SECONDS = 2


def serve(requests: int, replies: int, locator: Locator, scheme: str | None) -> None:
    """Leaves the loop and its threads as they are, for a process that is about to exit."""
    # Unlike epoll and kqueue, select takes any stdin: a file, a terminal or /dev/null.
    loop = asyncio.SelectorEventLoop(selectors.SelectSelector())
    with selectable(requests, replies) as streams:
        loop.run_until_complete(_serve(*streams, locator, scheme))


async def _serve(requests: RawIOBase, replies: RawIOBase, locator: Locator, scheme: str | None) -> None:
    writer = Writer(replies)
    reader = Reader(requests, writer)
    when_asked_to_end(asyncio.get_running_loop(), reader.end)
    server = build_server(locator, scheme)
    match await reader.peek():
        case types.JSONRPCRequest(method="initialize"):
            # `Server.run` would come to this same loop, but relay every message to it through a queue.
            server.middleware.append(_refuse_other_generation)
            async with server.lifespan(server):
                await serve_loop(server, reader, writer, lifespan_state=None)
        case _:
            await server.run(reader, writer, server.create_initialization_options())
    with suppress(TimeoutError):
        await asyncio.wait_for(writer.drained.wait(), _LAST_WRITE_SECONDS)


async def _refuse_other_generation(ctx: Context, call_next: CallNext) -> HandlerResult:
    if ctx.meta and types.PROTOCOL_VERSION_META_KEY in ctx.meta and ctx.method != "initialize":
        raise MCPError(
            types.INVALID_REQUEST, "This connection began with a handshake, and keeps to its version."
        )
    return await call_next(ctx)


class _Stream:
    async def aclose(self) -> None:
        """The descriptors are the process's, and stay open."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        pass


class Writer(_Stream):
    def __init__(self, file: RawIOBase) -> None:
        self._file = file
        self._loop = asyncio.get_running_loop()
        self._unsent = bytearray()
        self.drained = asyncio.Event()
        self.drained.set()

    async def send(self, item: SessionMessage, /) -> None:
        self.write(item.message)
        if len(self._unsent) > _MOST_UNSENT_BYTES:
            await self.drained.wait()

    def write(self, message: types.JSONRPCMessage) -> None:
        """Takes the whole line at once, so that no cancellation can tear it."""
        self._unsent += message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n"
        if self.drained.is_set():
            self._flush()

    def _flush(self) -> None:
        try:
            del self._unsent[: self._file.write(self._unsent) or 0]
        except OSError:  # Nobody reads any more.
            self._unsent.clear()
        if self._unsent and self.drained.is_set():
            self.drained.clear()
            self._loop.add_writer(self._file, self._flush)
        elif not self._unsent and not self.drained.is_set():
            self.drained.set()
            self._loop.remove_writer(self._file)


class Reader(_Stream):
    """Answers a line that is not a message itself, through `writer`."""

    def __init__(self, file: RawIOBase, writer: Writer) -> None:
        self._file = file
        self._writer = writer
        self._loop = asyncio.get_running_loop()
        self._partial: list[bytes] = []
        self._messages: deque[SessionMessage] = deque()
        self._arrival: asyncio.Future[None] | None = None
        self._has_ended = False
        self._loop.add_reader(file, self._read)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> SessionMessage:
        if await self.peek() is None:
            raise StopAsyncIteration
        return self._messages.popleft()

    receive = __anext__

    async def peek(self) -> types.JSONRPCMessage | None:
        """The next message, which stays unread. None once the input has ended."""
        while not self._messages:
            if self._has_ended:
                return None
            self._arrival = self._loop.create_future()
            await self._arrival
        return self._messages[0].message

    def end(self) -> None:
        self._has_ended = True
        self._loop.remove_reader(self._file)
        self._wake()

    def _read(self) -> None:
        try:
            data = self._file.read(_READ_BYTES)
        except OSError:
            data = b""
        if data is None:
            return
        *lines, rest = (data or b"\n").split(b"\n")
        for line in lines:
            if self._partial:
                line, self._partial = b"".join([*self._partial, line]), []
            self._take(line)
        if rest:
            self._partial.append(rest)
        if data:
            self._wake()
        else:
            self.end()

    def _take(self, line: bytes) -> None:
        try:
            fields = from_json(line)
        except ValueError as error:
            self._refuse(line, types.PARSE_ERROR, f"Parse error: {error}")
            return
        try:
            self._messages.append(SessionMessage(_message(fields)))
        except ValueError:
            self._refuse(line, types.INVALID_REQUEST, "Invalid request: not a JSON-RPC 2.0 message")

    def _refuse(self, line: bytes, code: int, message: str) -> None:
        request_id = None
        # This parser takes more than mcp's does: lone surrogates, and deeper nesting.
        with suppress(ValueError, RecursionError):
            match json.loads(line.decode(errors="replace"), parse_int=_integer):
                case {"method": _, "id": found}:
                    if type(found) is int or (type(found) is str and found.isprintable()):
                        request_id = found
                case {"method": str()} | {"result": _} | {"error": _}:
                    return  # Only a request is ever answered.
        if line.strip():
            error = types.ErrorData(code=code, message=message)
            self._writer.write(types.JSONRPCError(jsonrpc="2.0", id=request_id, error=error))

    def _wake(self) -> None:
        if self._arrival and not self._arrival.done():
            self._arrival.set_result(None)


def _message(fields: object) -> types.JSONRPCMessage:
    match fields:
        case {"id": None, "method": str(method)} if method.startswith("notifications/"):
            return types.JSONRPCNotification.model_validate(fields)
        case {"id": _, "method": _}:
            return types.JSONRPCRequest.model_validate(fields)
    return types.jsonrpc_message_adapter.validate_python(fields)


def _integer(digits: str) -> int | None:
    return int(digits) if len(digits) < 100 else None
