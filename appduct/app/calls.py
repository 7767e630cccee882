"""A session's calls in flight: each is answered once, or not at all when the socket is lost."""

import logging
import math
from functools import partial

import msgspec

from appduct.app.encoding import TooBig, cut_text, encode_frame
from appduct.app.handlers import ToolContext
from appduct.app.handoff import Handoff
from appduct.app.host import Host, Timer
from appduct.app.registry import Registry, Tool
from appduct.app.runner import Outcome, Runner, failure
from appduct.app.sender import Sender
from appduct.protocol.frames import ToolCall, ToolError, ToolProgress, ToolResult
from appduct.protocol.limits import call_timeout_ms
from appduct.protocol.text import quoted

log = logging.getLogger("appduct")


class _Call:
    context: ToolContext
    deadline: Timer

    def __init__(self, request: ToolCall, after: int, logs_after: int) -> None:
        self.request = request
        # How many events, and how many logs, were posted before the handler began.
        self.after, self.logs_after = after, logs_after


class Calls(msgspec.Struct, eq=False):
    """Each answer goes through the handoff, which puts it after the events and logs that came before it."""

    _host: Host
    _handoff: Handoff
    _tools: Registry[Tool]
    _runner: Runner
    _sender: Sender
    _running: dict[str, _Call] = msgspec.field(default_factory=dict)

    def start(self, request: ToolCall) -> None:
        if request.id in self._running:
            return
        tool = self._tools.entries.get(request.name)
        timeout_ms = call_timeout_ms(tool.timeout_ms if tool else None)
        call = self._running[request.id] = _Call(
            request, self._sender.events.posted, self._sender.count_logs()
        )
        call.context = ToolContext(partial(self._progress, call))
        call.deadline = self._host.call_later(timeout_ms / 1000, partial(self._time_out, call, timeout_ms))
        if tool is None:
            self._finish(call, failure("tool_not_found", f"The app has no tool {quoted(request.name)}."))
            return
        # Behind the frames that have already been read, since one of them may cancel it.
        self._host.call_soon(partial(self._run, call, tool))

    def _run(self, call: _Call, tool: Tool) -> None:
        begin = partial(self._handoff.run_unhurried, partial(self._note_beginning, call))
        self._runner.run(tool, bytes(call.request.args), call.context, begin, partial(self._finish, call))
        # The repeats that were just numbered no longer have a timer to send them.
        self._sender.pump()

    def cancel(self, call_id: str, reason: str) -> None:
        if call := self._running.get(call_id):
            self._finish(call, failure("tool_cancelled", f"The call was cancelled: {reason}."))
            _interrupt(call)

    def abandon_all(self) -> list[str]:
        """Returns the ids of the calls that will now get no answer."""
        abandoned, self._running = self._running, {}
        for call in abandoned.values():
            call.deadline.cancel()
            _interrupt(call)
        return list(abandoned)

    def _note_beginning(self, call: _Call) -> None:
        call.after, call.logs_after = self._sender.events.posted, self._sender.count_logs()

    def _time_out(self, call: _Call, timeout_ms: int) -> None:
        message = f"{call.request.name} passed its deadline of {timeout_ms} ms. It may have run, in part."
        self._finish(call, failure("tool_timeout", message))
        _interrupt(call)

    def _finish(self, call: _Call, outcome: Outcome) -> None:
        """From any thread. A call's first outcome is its answer."""
        self._handoff.run(partial(self._answer, call, outcome))

    def _answer(self, call: _Call, outcome: Outcome) -> None:
        if self._is_running(call):
            del self._running[call.request.id]
            call.deadline.cancel()
            self._sender.add(_answer_frame(call, outcome))

    def _is_running(self, call: _Call) -> bool:
        return self._running.get(call.request.id) is call

    def _progress(self, call: _Call, progress: float | None, message: str | None) -> None:
        if progress is not None and not math.isfinite(progress):
            raise ValueError(f"progress must be a finite number, not {progress}")
        if self._is_running(call):
            frame = ToolProgress(call.request.session_id, call.request.id)
            if progress is not None:
                frame.progress = progress if type(progress) is int else float(progress)
            if message:
                frame.message = cut_text(message)
            self._handoff.run(partial(self._send_progress, call, encode_frame(frame)))

    def _send_progress(self, call: _Call, frame: bytes) -> None:
        if self._is_running(call):
            self._sender.add_progress(frame)


def _answer_frame(call: _Call, outcome: Outcome) -> bytes:
    request = call.request
    if not isinstance(outcome, bytes):
        return encode_frame(ToolError(request.session_id, request.id, outcome, call.after, call.logs_after))
    try:
        return encode_frame(
            ToolResult(request.session_id, request.id, msgspec.Raw(outcome), call.after, call.logs_after)
        )
    except TooBig as error:
        message = f"{request.name} ran, but its result is too big: {error}."
        return _answer_frame(call, failure("tool_serialization_error", message))


def _interrupt(call: _Call) -> None:
    try:
        call.context._cancel()
    except Exception:
        # The loop or the window that ran the handler may be gone by now.
        log.info("The tool %s could not be cancelled", call.request.name, exc_info=True)
