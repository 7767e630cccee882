"""Runs a handler where it belongs, and turns whatever it does into one outcome."""

import concurrent.futures
import inspect
import logging
import sys
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec

from appduct.app import threads
from appduct.app.encoding import cut_text, encode
from appduct.app.handlers import ToolContext
from appduct.app.hosts import django, uvicorn
from appduct.app.registry import Tool
from appduct.app.schemas import Mismatch
from appduct.app.stacks import describe_with_causes, details_of
from appduct.protocol.frames import ErrorBody, ToolErrorType
from appduct.protocol.jsontext import NotJson

if TYPE_CHECKING:
    import asyncio

log = logging.getLogger("appduct")

# The encoded result, or why there is none.
Outcome = bytes | ErrorBody
Dispatch = Callable[[Callable[[], None]], object]
# Starts a coroutine, and gives an asyncio or concurrent future, or a Twisted Deferred.
RunAsync = Callable[[Coroutine[Any, Any, Any]], Any]

_STACK_FRAMES = 8


def failure(error_type: ToolErrorType, message: str) -> ErrorBody:
    return ErrorBody(error_type, cut_text(message))


class Runner:
    def __init__(self, dispatch: Dispatch | None, run_async: RunAsync | None) -> None:
        self._dispatch = dispatch
        self._run_async = run_async
        self._program_loop: asyncio.AbstractEventLoop | None = None

    def with_dispatch(self, dispatch: Dispatch) -> "Runner":
        return Runner(dispatch, self._run_async)

    def notice_running_loop(self) -> None:
        """Async handlers belong on the program's loop, where its locks and connections live."""
        if not (asyncio := sys.modules.get("asyncio")):
            return
        with suppress(RuntimeError):
            loop = asyncio.get_running_loop()
            if loop not in (threads.socket_thread.started, threads.async_handler_thread.started):
                self._program_loop = loop

    def run(
        self,
        tool: Tool,
        args: bytes,
        context: ToolContext,
        begin: Callable[[], None],
        finish: Callable[[Outcome], None],
    ) -> None:
        """Calls `begin` just before the handler, and `finish` unless the call is cancelled, on any thread."""

        def conclude(get_result: Callable[[], object]) -> None:
            try:
                result = get_result()
                if not self._follow(result, context, conclude):
                    finish(_outcome(tool, result))
            except BaseException as error:  # Even a handler's SystemExit fails only its own call.
                if not context.cancelled:
                    finish(_raised(tool, error))
                if isinstance(error, KeyboardInterrupt):
                    raise

        def invoke() -> object:
            try:
                value = tool.input_schema.read(args) if tool.input_schema else msgspec.json.decode(args)
            except Mismatch as mismatch:
                raise _BadArgs(str(mismatch)) from None
            if tool.is_async:
                return invoke_async(value)
            begin()
            return tool.invoke(value, context)

        async def invoke_async(value: object) -> object:
            begin()
            return await tool.invoke(value, context)

        def start() -> None:
            if not context.cancelled:
                conclude(invoke)

        try:
            if self._dispatch:
                self._dispatch(start)
            elif tool.is_async:
                start()
            else:
                threads.workers.submit(partial(django.run_as_a_view, start))
        except Exception as error:
            finish(_raised(tool, error))

    def _follow(
        self, work: Any, context: ToolContext, conclude: Callable[[Callable[[], object]], None]
    ) -> bool:
        """If the handler gave work that is still going on, conclude when that ends."""
        import asyncio

        if inspect.iscoroutine(work):
            work = (self._run_async or self._run_on_asyncio)(work)
        if isinstance(work, concurrent.futures.Future):
            work.add_done_callback(lambda done: conclude(done.result))
            context._when_cancelled(work.cancel)
        elif isinstance(work, asyncio.Future):
            on_its_loop = work.get_loop().call_soon_threadsafe
            on_its_loop(work.add_done_callback, lambda done: conclude(done.result))
            context._when_cancelled(lambda: on_its_loop(work.cancel))
        elif hasattr(type(work), "addCallbacks"):  # A Deferred. A mock instance has any attribute.
            work.addCallbacks(
                lambda result: conclude(lambda: result), lambda error: conclude(error.raiseException)
            )
            context._when_cancelled(lambda: (self._dispatch or threads.workers.submit)(work.cancel))
        else:
            return False
        return True

    def _run_on_asyncio(self, work: Awaitable[Any]) -> concurrent.futures.Future[Any]:
        import asyncio

        loop = self._program_loop
        if loop is None or not loop.is_running():
            loop = uvicorn.running_loop() or threads.async_handler_thread.loop
        return asyncio.run_coroutine_threadsafe(_without_system_exit(work), loop)


class _BadArgs(Exception):
    pass


async def _without_system_exit(work: Awaitable[Any]) -> Any:
    """A SystemExit in a task would stop the whole event loop."""
    try:
        return await django.await_as_a_view(work)
    except SystemExit as error:
        raise RuntimeError(f"The handler exited with {error.code!r}.") from error


def _raised(tool: Tool, error: BaseException) -> ErrorBody:
    if isinstance(error, _BadArgs):
        return failure("tool_input_validation_error", f"The args of {tool.name} are invalid. {error}")
    log.info("The tool %s raised", tool.name, exc_info=error)
    body = failure("tool_execution_error", describe_with_causes(error))
    body.details = msgspec.Raw(msgspec.json.encode(details_of(error, _STACK_FRAMES)))
    return body


def _outcome(tool: Tool, result: object) -> Outcome:
    try:
        text = encode(result, tool.output_schema.as_sent if tool.output_schema else None)
        if tool.output_schema:
            tool.output_schema.read(text)
    except NotJson as error:
        return failure("tool_serialization_error", f"{tool.name} ran, but its result is not JSON: {error}")
    except Mismatch as error:
        return failure("tool_output_validation_error", f"{tool.name} ran, but its result is invalid. {error}")
    return text
