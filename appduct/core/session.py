"""One app's session."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from attrs import Factory, define, field

from appduct.core.call_records import CallRecord
from appduct.core.identity import Identity, Tokens
from appduct.core.interfaces import AppSocket, Clock, Timer, iso_time, stop
from appduct.core.phases import HOLDING_CALLS, OVER, TRANSITIONS, Phase, Trigger
from appduct.core.policy import Policy
from appduct.core.registry import Registry, Tool, tool_entry
from appduct.core.run import Run
from appduct.core.stream import Mark, Stream
from appduct.protocol.contract import SessionEntry, SessionState, StreamName, SuspendReason
from appduct.protocol.descriptors import EventDescriptor, ToolDescriptor
from appduct.protocol.errors import AppductError
from appduct.protocol.frames import PostedEvent, PostedLog
from appduct.protocol.text import quoted

# For this long after it left, an app is taken to be relaunching or reconnecting.
RELAUNCH_SECONDS = 10
# The streams whose entries the app posts and numbers.
POSTED: tuple[StreamName, ...] = "event", "log"

_EXPLANATIONS: dict[SuspendReason, str] = {
    "app_backgrounded": "the app is in the background. Bring it to the foreground",
    "app_closed": "the app has exited. Start it again, or pair it",
    "connection_lost": "the app's connection was lost. If it is no longer running, start it again or pair it",
    "daemon_restart": "the daemon restarted, and the app is not back yet",
}


class Observer(Protocol):
    def session_changed(self) -> None:
        """The session has gained or lost its socket or its registries, or has ended."""


class CallInFlight(Observer, Protocol):
    @property
    def seq(self) -> int:
        """Its number among the session's calls, or 0 while it has yet to go out."""


class Absence(NamedTuple):
    reason: SuspendReason
    # In Unix seconds.
    since: float
    # On the steady clock. After a restart, it is when this daemon started.
    left_at: float


@define(eq=False, kw_only=True)
class Session:
    identity: Identity
    # Counts the sessions that this state directory has had.
    serial: int
    clock: Clock
    run: Run
    streams: dict[StreamName, Stream[Any]]
    # The same streams, for code that is about one of them.
    events: Stream[PostedEvent] = field(init=False)
    logs: Stream[PostedLog] = field(init=False)
    calls: Stream[CallRecord] = field(init=False)
    tokens: Tokens = Factory(Tokens)
    tools: Registry[Tool] = Factory(Registry)
    declared_events: Registry[EventDescriptor] = Factory(Registry)
    # Only `move` changes these three.
    phase: Phase = field(default=Phase.NEW, init=False)
    has_ended: bool = field(default=False, init=False)
    _timer: Timer | None = field(default=None, init=False)
    # While it lives, it has one of these two.
    socket: AppSocket | None = None
    absence: Absence | None = None
    # The calls that are held or running, by id.
    in_flight: dict[str, CallInFlight] = Factory(dict)
    latest_call_id: str | None = None
    called_at: float = -math.inf
    # It has logged a request that it served.
    serves: bool = False
    observers: dict[Observer, None] = Factory(dict)
    # The expired session whose history it has taken on, and the later one that has taken on its own.
    earlier: "Session | None" = None
    heir: "Session | None" = None

    def __attrs_post_init__(self) -> None:
        self.events, self.logs, self.calls = self.streams["event"], self.streams["log"], self.streams["call"]

    def move(self, trigger: Trigger) -> None:
        """Goes to the next phase, and stops the timer of the one that it leaves."""
        self.phase = TRANSITIONS[self.phase][trigger]
        self.has_ended = self.phase in OVER
        stop(self._timer)

    def limit_phase(self, seconds: float, then: Callable[..., object], *args: object) -> None:
        """Calls `then` if the session is still in this phase after that long."""
        self._timer = self.clock.callLater(seconds, then, *args)

    @property
    def suspend_reason(self) -> SuspendReason | None:
        return self.absence.reason if self.absence else None

    @property
    def left_at(self) -> float:
        return self.absence.left_at if self.absence else -math.inf

    @property
    def has_just_left(self) -> bool:
        is_recent = self.clock.seconds() - self.left_at < RELAUNCH_SECONDS
        return is_recent and self.suspend_reason != "app_backgrounded" and not self.has_ended

    @property
    def is_returning(self) -> bool:
        if self.absence is None:
            return self.phase in HOLDING_CALLS
        return self.has_just_left or (self.absence.reason == "daemon_restart" and not self.has_ended)

    @property
    def has_closed_cleanly(self) -> bool:
        return self.suspend_reason == "app_closed" and self.events.latest >= self.events.now

    @property
    def is_known(self) -> bool:
        return self.tools.is_known and self.declared_events.is_known

    @property
    def may_have_lost_its_last(self) -> bool:
        """A run that comes back shows that nothing was lost with its socket. Until then, nobody knows."""
        if not self.run.id or self.suspend_reason in (None, "app_backgrounded") or self.has_closed_cleanly:
            return False
        return not (self.suspend_reason == "daemon_restart" and self.has_just_left)

    @property
    def may_serve(self) -> bool:
        """A program may be a server that has yet to log its first request."""
        return self.serves or (self.socket is not None and self.identity.origin.pid is not None)

    @property
    def offers_anything(self) -> bool:
        return bool(self.tools or self.declared_events) or not self.is_known

    def lineage(self) -> list["Session"]:
        """Oldest first, and itself last."""
        found = [self]
        while found[-1].earlier:
            found.append(found[-1].earlier)
        return found[::-1]

    def highest_seqs(self) -> dict[StreamName, int]:
        return {name: self.streams[name].highest for name in POSTED}

    def apply(self, policy: Policy) -> None:
        if self.tools:
            self.tools.replace(self.tool_entry(tool.descriptor, policy) for tool in self.tools.ordered)

    def tell_observers(self) -> None:
        for observer in [*self.in_flight.values(), *self.observers]:
            observer.session_changed()

    def entry(self) -> SessionEntry:
        identity = self.identity
        return SessionEntry(
            session_id=identity.id,
            alias=identity.alias,
            state=self.state,
            device=identity.device,
            created_at=iso_time(identity.created_at),
            claimed_at=iso_time(identity.claimed_at),
            tool_count=len(self.tools),
            latest_seq=self.events.now,
            run=self.run.number,
            suspended_at=iso_time(self.absence.since) if self.absence else None,
            suspend_reason=self.suspend_reason,
            serves=self.serves,
            pid=identity.origin.pid,
            user=identity.origin.user,
        )

    @property
    def state(self) -> SessionState:
        return "suspended" if self.socket is None else "active"

    def require_known(self) -> None:
        if not self.is_known:
            raise AppductError(
                "session_suspended",
                f"The daemon restarted, and {self.identity.alias} has not declared its tools and events "
                "again. If it is no longer running, start it again or pair it.",
                {"reason": "daemon_restart"},
            )

    def tool_entry(self, tool: ToolDescriptor, policy: Policy) -> Tool:
        identity = self.identity
        inherited = identity.base_alias, identity.origin.former_alias or identity.base_alias
        return tool_entry(tool, policy.decide(identity.alias, inherited, tool))

    def tool(self, name: str) -> Tool:
        if name in self.tools.by_name:
            return self.tools.by_name[name]
        self.require_known()
        hint = f"Nearest: {self.tools.nearest_names(name)}." if self.tools else "It has none at all."
        raise AppductError("tool_not_found", f"{self.identity.alias} has no tool {quoted(name)}. {hint}")

    def check_cursor(self, stream: Stream[Any], since: int) -> None:
        if since > stream.highest:
            raise AppductError(
                "invalid_request",
                f"`since` is {since}, but the latest seq of {self.identity.alias} is {stream.now}. "
                "That cursor is from another session or stream: start again from 0.",
                {"latestSeq": stream.now},
            )

    def interruption_after(self, stream: Stream[Any], place: Mark) -> int | None:
        """The first seq at or after `place` after which entries may have been lost without being counted."""
        seq = stream.interruption_after(place)
        return max(stream.latest, place.seq) if seq is None and self.may_have_lost_its_last else seq

    def break_news(self) -> dict[str, int]:
        """For a session that has just lost its socket. Only a plain v2 app loses events with it."""
        is_broken = not self.run.id and self.suspend_reason != "app_closed"
        return {"interruptedAfter": self.events.latest} if is_broken else {}

    def name_hint(self, pattern: str) -> str | None:
        """A pattern that matches nothing declared or retained is probably a wrong guess."""
        declared = self.declared_events
        if not declared or declared.matching(pattern) or self.events.buffer.matches(pattern, 0):
            return None
        return self.undeclared_remark(pattern)

    def undeclared_remark(self, pattern: str) -> str:
        nearest = self.declared_events.nearest_names(pattern.replace("*", ""))
        return f"The app declares no event matching {quoted(pattern)}. Nearest: {nearest}."

    def absence_remark(self) -> str | None:
        if self.absence is None:
            return None
        reason, since, _ = self.absence
        alias = self.identity.alias
        return f"{alias} is away, suspended ({reason}) since {iso_time(since)}: {_EXPLANATIONS[reason]}."

    def suspended_error(self) -> AppductError:
        unready = f"{self.identity.alias} has only just come back, and is not ready yet."
        details = {"reason": self.suspend_reason or "connection_lost"}
        return AppductError("session_suspended", self.absence_remark() or unready, details)

    def ended_error(self) -> AppductError:
        return AppductError(
            "unknown_session",
            f"The session of {self.identity.alias} has ended: it was revoked or it expired.",
        )
