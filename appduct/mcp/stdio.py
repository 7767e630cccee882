"""`appduct mcp`: serves one client on stdin and stdout, until stdin closes."""

import asyncio
import os
import selectors
import signal
from contextlib import suppress

from mcp import MCPError, types
from mcp.server import CallNext, HandlerResult
from mcp.server.runner import serve_loop

from appduct.control.locator import Locator
from appduct.mcp.pipes import Reader, Writer
from appduct.mcp.server import Context, build_server

_LAST_WRITE_SECONDS = 2


def serve(requests: int, replies: int, locator: Locator, scheme: str | None) -> None:
    """Leaves the loop and its threads as they are, for a process that is about to exit."""
    # Unlike epoll and kqueue, select takes any stdin: a file, a terminal or /dev/null.
    loop = asyncio.SelectorEventLoop(selectors.SelectSelector())
    was_blocking = os.get_blocking(replies)
    os.set_blocking(replies, False)
    try:
        loop.run_until_complete(_serve(requests, replies, locator, scheme))
    finally:
        os.set_blocking(replies, was_blocking)


async def _serve(requests: int, replies: int, locator: Locator, scheme: str | None) -> None:
    writer = Writer(replies)
    reader = Reader(requests, writer)
    for stop in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(stop, reader.end)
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
