"""The inspector's own calls. They are the server's, so reloading the page neither cancels nor loses one."""

import secrets
import time
from collections.abc import Callable

from msgspec import Raw
from twisted.internet.defer import CancelledError

from appduct.control import messages
from appduct.control.arguments import build, tool_args
from appduct.control.channel import Channel
from appduct.control.messages import RemoteError
from appduct.control.retrying import call_tool
from appduct.protocol.contract import Body, Called, CallTool, Digest, Notice, Params, Progress, WaitFor
from appduct.protocol.errors import AppductError
from appduct.protocol.jsontext import NotJson, Reader, compact

MOST_CALLS = 100

_read_json = Reader[Raw](Raw).read


class Start(Params, kw_only=True):
    session: str
    name: str
    args: str
    wait_for: str = ""
    # The person's answer, for a tool whose policy is `prompt`.
    consents: bool | None = None


class Problem(Body):
    type: str
    message: str
    details: str | None = None


class Awaited(Body):
    name: str
    payload: str
    payload_error: str | None = None


class OwnCall(Body):
    """`args`, `result`, an event's `payload` and an error's `details` are JSON text."""

    tag: str
    session: str
    name: str
    args: str
    wait_for: str
    is_over: bool = False
    duration_ms: int | None = None
    progress: Progress | None = None
    result: str | None = None
    event: Awaited | None = None
    # Whether events may have been missed on the way to `event`.
    has_gap: bool = False
    error: Problem | None = None
    hint: str | None = None
    problems: Digest | None = None


class OwnCalls:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._by_tag: dict[str, OwnCall] = {}
        self._cancels: dict[str, Callable[[], object]] = {}

    def start(self, start: Start) -> OwnCall:
        tag = secrets.token_urlsafe(12)
        request = build(
            CallTool,
            selector=start.session,
            name=start.name,
            args=_checked(start.args),
            caller="inspector",
            tag=tag,
            can_ask=True,
            consent={True: "elicitation", False: "declined", None: None}[start.consents],
            wait_for=WaitFor(name=start.wait_for) if start.wait_for else None,
            notices=True,
        )
        self._make_room()
        call = OwnCall(tag, start.session, start.name, bytes(request.args).decode(), start.wait_for)
        self._by_tag[tag] = call
        self._cancels[tag] = self._channel.in_background(lambda channel: _run(channel, request, call))
        return call

    def find(self, tag: str) -> OwnCall:
        if tag not in self._by_tag:
            raise AppductError("invalid_request", f"The inspector keeps only its latest {MOST_CALLS} calls.")
        return self._by_tag[tag]

    def cancel(self, tag: str) -> OwnCall:
        call = self.find(tag)
        self._cancels[tag]()
        return call

    def _make_room(self) -> None:
        if len(self._by_tag) >= MOST_CALLS:
            oldest = next((tag for tag, call in self._by_tag.items() if call.is_over), None)
            if oldest is None:
                raise AppductError("invalid_request", f"{MOST_CALLS} calls are still running, the limit.")
            del self._by_tag[oldest], self._cancels[oldest]


def _checked(args: str) -> Raw:
    try:
        # The daemon cannot say whose request it was that nests too deeply for it.
        return Raw(compact(_read_json(bytes(tool_args(args)))))
    except NotJson as error:
        raise AppductError("validation_error", f"The input cannot be sent: {error}.") from None
    except ValueError as error:
        raise AppductError("validation_error", f"The input {error}.") from None


async def _run(channel: Channel, request: CallTool, call: OwnCall) -> None:
    def take_answer(answer: Called) -> None:
        call.result, call.problems = bytes(answer.result).decode(), answer.problems
        call.hint = answer.hint or call.hint

    def take_notice(notice: Notice) -> None:
        call.progress, call.hint = notice.progress or call.progress, notice.hint or call.hint
        if notice.waiting and notice.waiting.call:
            take_answer(notice.waiting.call)

    began = time.monotonic()
    try:
        answer = await call_tool(channel, request, on_notice=take_notice)
        take_answer(answer)
        if answer.event:
            data = answer.event.data
            call.event = Awaited(data.name, bytes(data.payload).decode(), data.payload_error)
        call.has_gap = bool(answer.dropped) or answer.interrupted_after is not None
    except CancelledError:
        said = "The wait was cancelled." if call.result else "The call was cancelled. The tool may have run."
        call.error = Problem("tool_cancelled", said)
    except AppductError as error:
        details = messages.encoded_details(error) if isinstance(error, RemoteError) else b""
        call.error, call.problems = (
            Problem(error.type, error.message, details.decode() or None),
            error.problems,
        )
    finally:
        call.is_over, call.duration_ms = True, round((time.monotonic() - began) * 1000)
