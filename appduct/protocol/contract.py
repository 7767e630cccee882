"""The control socket's contract: each method, with its params and its reply.

Users' JSON is `Raw`. Members are written in the order in which they are declared here. A param that is
left out is UNSET, since `null` is refused. A member that a reply leaves out is None, or ABSENT if it is Raw.
"""

import re
from typing import Annotated, Any, Generic, Literal, TypeVar

from msgspec import UNSET, Meta, Raw, Struct, UnsetType

from appduct.protocol.descriptors import Annotations, EventDescriptor, Text
from appduct.protocol.jsontext import ABSENT, is_object
from appduct.protocol.limits import MAX_FILTER_LENGTH, MAX_LINK_TTL_SECONDS, MAX_TEXT_LENGTH
from appduct.protocol.text import ALIAS_PATTERN, GROUP_PATTERN, check_length

# Counts stay within what every JSON reader holds exactly.
Positive = Annotated[int, Meta(ge=1, le=2**53)]
Count = Annotated[int, Meta(ge=0, le=2**53)]
Transport = Literal["native", "web"]
SessionState = Literal["active", "suspended"]
Decision = Literal["allow", "prompt", "deny"]
SuspendReason = Literal["app_backgrounded", "app_closed", "connection_lost", "daemon_restart"]
EventKind = Literal[
    "app_event",
    "daemon_started",
    "link_created",
    "link_expired",
    "session_claimed",
    "session_suspended",
    "session_resumed",
    "session_renamed",
    "session_revoked",
    "session_expired",
    "tools_changed",
    "events_changed",
    "tool_call_started",
    "tool_call_progress",
    "tool_call_finished",
    "call_state",
]
CallerKind = Literal["cli", "mcp", "client", "inspector"]
Outcome = Literal["ok", "error", "denied", "cancelled"]
StreamName = Literal["call", "event", "log"]
EntryKind = Literal["call", "event", "log", "relaunch", "gap"]
LogLevel = Literal["debug", "info", "warn", "error"]
RequestId = int | float | str | None


class Params(Struct, rename="camel", kw_only=True, omit_defaults=True, gc=False):
    """No params, and the base of the others."""


class Body(Struct, rename="camel", omit_defaults=True, gc=False):
    """The base of all that the daemon writes."""


class Selecting(Params, kw_only=True):
    selector: str | UnsetType = UNSET


class Paged(Selecting, kw_only=True):
    limit: Positive | UnsetType = UNSET
    offset: Count = 0


class Done(Body):
    ok: bool


class Cancelled(Body):
    cancelled: bool


# The daemon


class Hello(Body):
    version: str
    pid: int
    on_demand: bool


class AuditStatus(Body):
    path: str
    failed_writes: int
    failed_prunes: int
    retention_days: int
    files: int
    bytes: int


class StoreStatus(Body):
    path: str
    failed_writes: int


class ConfigChanges(Body):
    """The keys in which config.json differs, or differed until a reload, from the running config."""

    reloadable: list[str]
    needs_restart: list[str]
    # Why the file cannot be used.
    error: str | None = None


class Health(Body):
    problems: list[str]


class SessionEntry(Body):
    session_id: str
    alias: str
    state: SessionState
    device: dict[str, str]
    created_at: str
    claimed_at: str
    tool_count: int
    # Counts the events that a returning app has posted and is still sending, so it is where "now" is.
    latest_seq: int
    run: int
    suspended_at: str | None = None
    suspend_reason: SuspendReason | None = None
    # It has logged a request that it served.
    serves: bool = False
    # Of a program that connected by itself. The user is the one who asked for its link.
    pid: int | None = None
    user: str | None = None


class Status(Body):
    version: str
    pid: int
    started_at: str
    wss_port: int
    web_port: int
    pinned_keys: list[str]
    sessions: list[SessionEntry]
    pending_links: int
    policy: dict[str, Any]
    audit: AuditStatus
    store: StoreStatus
    unapplied: ConfigChanges
    # The aliases of apps that were paired with the key before this one.
    must_pair_again: list[str]


# Links and sessions


class AppName(Params, kw_only=True):
    """Names an app across its launches. A link made with one continues that app's session."""

    project: Annotated[str, Meta(max_length=MAX_TEXT_LENGTH)]
    name: Annotated[str, Meta(max_length=512)]
    # The process of the launch that will claim the link.
    pid: Annotated[int, Meta(ge=1, lt=2**31)] | UnsetType = UNSET
    # Where a relay's client is, if not on this machine. It gets no link until it is allowed.
    peer: str | UnsetType = UNSET
    # An alias whose `deny` and `prompt` rules apply as well, or `*` for those of every alias.
    former_alias: str | UnsetType = UNSET
    # The keys that are built into the program, which trusts no other.
    pins: Annotated[list[Text], Meta(max_length=64)] | UnsetType = UNSET
    # A dev server's own session. Only its id or alias selects it, or ends a wait for it.
    passive: bool = False

    def __post_init__(self) -> None:
        if not re.match(r"/|\\\\|[A-Za-z]:[/\\]", self.project):
            raise ValueError("`project` must be an absolute path")
        # Editors and shells on Windows disagree on the case of a drive's letter.
        self.project = self.project[0].upper() + self.project[1:]
        # It is shown in a command for a person to run.
        if self.peer is not UNSET and not re.fullmatch("(?!-)[A-Za-z0-9._:%@-]{1,320}", self.peer):
            raise ValueError("`peer` must be an address, with or without `@` and a host's name")
        if self.former_alias is not UNSET and not re.fullmatch(rf"\*|{ALIAS_PATTERN}", self.former_alias):
            raise ValueError("`formerAlias` must be 1 to 128 of a-z, 0-9 and -")


class CreateLink(Params, kw_only=True):
    ttl_seconds: Annotated[int, Meta(ge=1, le=MAX_LINK_TTL_SECONDS)] | UnsetType = UNSET
    address_override: str | UnsetType = UNSET
    transport: Transport = "native"
    alias: str | UnsetType = UNSET
    app: AppName | UnsetType = UNSET
    adb_serial: Text | UnsetType = UNSET
    # The caller will claim it. One with a loopback of its own gets a native link to `wssHost` instead.
    for_caller: bool = False

    def __post_init__(self) -> None:
        if self.alias is not UNSET and not re.fullmatch(f"(?!-){ALIAS_PATTERN}", self.alias):
            raise ValueError("`alias` must be 1 to 128 of a-z, 0-9 and -, and cannot start with -")


class Endpoint(Body):
    family: int
    address: str
    port: int


class NewLink(Body):
    session_id: str
    deep_link_payload: str
    endpoint: Endpoint
    expires_at: int
    pin: str
    # Says so when the daemon cannot listen on the link's address.
    hint: str | None = None


class WaitForSession(Selecting, kw_only=True):
    """With no selector, any session will do."""

    timeout_ms: Positive | UnsetType = UNSET
    # Waits for an alias that no session has yet, which is otherwise `unknown_session`.
    may_be_new: bool = False


class CheckedSession(Body):
    session: SessionEntry
    # The directory of an app that connected by itself or through a dev server.
    project: str | None = None
    # A dev server's own session.
    passive: bool = False
    # Absent for an app that is away, or whose SDK cannot be asked.
    answers: bool | None = None


class PairingEntry(Body):
    """A pairing that has outlasted its session. `sessions.revoke` takes its `sessionId` or `alias`."""

    session_id: str
    alias: str
    device: dict[str, str]
    last_used_at: str
    expires_at: str


class PeerEntry(Body):
    """A dev server's client on another machine. `sessions.revoke` takes its `peer`."""

    peer: str
    project: str
    state: Literal["waiting", "allowed"]
    seen_at: str


class AllowPeer(Params, kw_only=True):
    """With no `peer`, the only one that waits."""

    peer: str | UnsetType = UNSET


# Events


class EventData(Body):
    """A payload over `payloadMaxBytes` gives way to `truncated` and the two members after it."""

    name: str
    ts: int | float
    truncated: bool = False
    payload_bytes: int | None = None
    payload_preview: str | None = None
    # Why the app could not send the payload.
    payload_error: str | None = None
    payload: Raw = ABSENT


class AppEvent(Body, tag_field="kind", tag="app_event"):
    session_id: str
    alias: str
    ts: int
    seq: int
    data: EventData


class DaemonEvent(Body):
    """Any event of a subscription reads as this. One whose `kind` is `app_event` also reads as AppEvent."""

    kind: EventKind
    ts: int
    seq: int
    data: Raw
    session_id: str | None = None
    alias: str | None = None


class ListEvents(Paged, kw_only=True):
    name: Text = "*"
    hints: bool = False


class DeclaredEvents(Body):
    events: list[EventDescriptor]
    total: int
    hint: str | None = None


class Since(Selecting, kw_only=True):
    """Asks for a page of events, or of logs."""

    since: Count = 0
    # The session's `run` when `since` was taken. Relaunches up to that run, and their breaks, are not told.
    run: Count = 0
    limit: Positive | UnsetType = UNSET
    # The newest matches, in place of the oldest.
    last: Positive | UnsetType = UNSET
    name: Text = "*"
    # Bounds the JSON of the page's list, which has at least one match all the same.
    max_bytes: Positive | UnsetType = UNSET
    hints: bool = False

    def __post_init__(self) -> None:
        if self.last and self.limit:
            raise ValueError("`last` is a limit itself, so give either `last` or `limit`")


class EventsSince(Since, kw_only=True):
    payload_max_bytes: Positive | UnsetType = UNSET
    # Leaves out the `interruptedAfter` of a run that is away, and may yet show that nothing was lost.
    settled: bool = False


class EventPage(Body):
    events: list[AppEvent]
    cursor: int
    dropped: int
    remaining: int
    interrupted_after: int | None = None
    relaunched_after: int | None = None
    # How many of the `last` events, the oldest of them, did not fit in `maxBytes`.
    omitted: int | None = None
    hint: str | None = None


class Break(Body):
    """The place after the event numbered `after`, in that `run`."""

    after: int
    run: int


class Breaks(Body):
    """All that pages tell one at a time, oldest first. A relaunch has the run that it ended."""

    run: int
    relaunches: list[Break]
    interruptions: list[Break]


class Subscribe(Params, kw_only=True):
    session_selector: str | UnsetType = UNSET
    kinds: frozenset[EventKind] | UnsetType = UNSET
    name: Text = "*"
    payload_max_bytes: Positive | UnsetType = UNSET


class WaitFor(Params, kw_only=True):
    name: Text
    timeout_ms: Positive | UnsetType = UNSET
    payload_max_bytes: Positive | UnsetType = UNSET


class WaitForEvent(WaitFor, kw_only=True):
    selector: str | UnsetType = UNSET
    since: Count | UnsetType = UNSET
    # As in EventsSince.
    run: Count = 0
    notices: bool = False


class Waited(Body):
    event: AppEvent
    dropped: int
    interrupted_after: int | None = None
    relaunched_after: int | None = None


# Logs


class LogsSince(Since, kw_only=True):
    # Only warnings and errors, which include failed requests.
    problems: bool = False
    # While there is nothing to tell, holds the answer for up to this long. It is then an empty page.
    wait_ms: Positive | UnsetType = UNSET


class LoggedRequest(Body):
    method: str
    url: str
    ms: int | float
    # Absent when the network failed.
    status: int | None = None
    bytes: int | None = None
    # The start of a failure's response.
    body: str | None = None


class LogEntry(Body):
    """Its texts are redacted. `ts` is the app's, and `count` says that it stands for that many."""

    seq: int
    # The session's run that logged it.
    run: int
    ts: int | float
    name: str
    level: LogLevel
    message: str
    stack: list[str] | None = None
    count: int | None = None
    request: LoggedRequest | None = None
    # A server's id for the request that it was serving.
    serving: str | None = None


class LogPage(Body):
    """The members from `cursor` on are as in EventPage, but count logs."""

    logs: list[LogEntry]
    session_id: str
    alias: str
    # The session's run at `cursor`.
    run: int
    cursor: int
    dropped: int
    remaining: int
    interrupted_after: int | None = None
    relaunched_after: int | None = None
    omitted: int | None = None
    hint: str | None = None
    # The `seq` after which each relaunch lies, when the page crosses more than one.
    relaunches: list[int] | None = None


class Digest(Body):
    """The problems that the app logged behind a call or a wait. Its JSON is under 1 KB."""

    errors: int
    warnings: int
    # The first few, errors before warnings. Each is one line that is safe for a terminal.
    lines: list[str]
    # The `since` that reads these logs in full.
    since: int
    # Logs that are gone unread, and may have been problems too.
    dropped: int | None = None


# Tools


class ListTools(Paged, kw_only=True):
    group: str | UnsetType = UNSET
    filter: str = ""
    hints: bool = False

    def __post_init__(self) -> None:
        if self.group is not UNSET and not re.fullmatch(GROUP_PATTERN, self.group):
            raise ValueError("`group` must be a group's name, such as cart or cart/items")
        check_length("filter", self.filter, MAX_FILTER_LENGTH)


class ListedTool(Struct, kw_only=True, omit_defaults=True, gc=False):
    """The app's descriptor, whose members keep the wire's names, with its group and its policy."""

    name: str
    description: str
    input_schema: Raw = ABSENT
    output_schema: Raw = ABSENT
    annotations: Annotations | None = None
    timeout_ms: int | None = None
    group: str | None
    policy: Decision


class GroupTotal(Body):
    group: str | None
    total: int


class ToolPage(Body):
    tools: list[ListedTool]
    total: int
    groups: list[GroupTotal]
    # With `hints`, says that the app is away, and since when. So does that of DeclaredEvents.
    hint: str | None = None


class DescribeTool(Selecting, kw_only=True):
    name: Text


class CallTool(Selecting, kw_only=True):
    name: Text
    args: Raw
    timeout_ms: Positive | UnsetType = UNSET
    caller: CallerKind = "client"
    # Repeated in the timeline and in `call_state` events, so that a caller can tell which calls are its own.
    tag: Annotated[str, Meta(max_length=64)] | UnsetType = UNSET
    # With `declined`, the call is only audited, and is denied.
    consent: Literal["elicitation", "declined"] | UnsetType = UNSET
    can_ask: bool = False
    wait_for: WaitFor | UnsetType = UNSET
    notices: bool = False

    def __post_init__(self) -> None:
        if not is_object(self.args):
            raise ValueError("`args` must be an object")


class Called(Body):
    """From `event` on, the members are those of Waited, and are there for a call with `waitFor`."""

    result: Raw
    call_id: str
    cursor: int
    # Says so when the caller's `timeoutMs` is above the tool's own.
    hint: str | None = None
    problems: Digest | None = None
    event: AppEvent | None = None
    dropped: int | None = None
    interrupted_after: int | None = None
    relaunched_after: int | None = None


class CallState(Body):
    """The `data` of a `call_state` event: a call that has gone out or, with `outcome`, has ended."""

    call_id: str
    name: str
    caller: CallerKind
    run: int
    # The call comes after the event and the log with these numbers.
    cursor: int
    log_cursor: int
    duration_ms: int
    outcome: Outcome | None = None
    error_type: str | None = None
    tag: str | None = None


class CancelCall(Selecting, kw_only=True):
    call_id: str
    reason: Annotated[str, Meta(min_length=1, max_length=1024)] = "client_cancelled"


# The timeline


class ReadTimeline(Selecting, kw_only=True):
    """With no selector and no cursor, it merges every session. A cursor keeps to what it was read from."""

    cursor: str | UnsetType = UNSET
    # In place of a cursor, for one session's events or logs alone: the `seq` to start after.
    since: Count | UnsetType = UNSET
    # Relaunches, and the gaps in these kinds, always come. They count towards neither `limit` nor `last`.
    kinds: Annotated[frozenset[EntryKind], Meta(min_length=1)] | UnsetType = UNSET
    name: Text = "*"
    # Looked for, in any case, in names, messages, payloads, args, results and errors.
    text: str = ""
    # Only warnings, errors, and calls that failed or have a digest.
    problems: bool = False
    limit: Positive | UnsetType = UNSET
    # Starts at the newest this many. 0 starts now.
    last: Count | UnsetType = UNSET
    # Bounds the JSON of the page's list, which has at least one entry all the same.
    max_bytes: Positive | UnsetType = UNSET
    # Caps each payload, and each call's args, result and error details.
    payload_max_bytes: Positive | UnsetType = UNSET
    # While there is nothing to tell, holds the answer for up to this long. It is then an empty page.
    wait_ms: Positive | UnsetType = UNSET
    # Sends pages as notices until `waitMs` is over, the session ends, or a page has more remaining.
    follow: bool = False
    # As in EventsSince.
    settled: bool = False
    # Starts after all that expired sessions have left.
    skip_expired: bool = False
    # Redacts events as well, for a reader that passes them on.
    redact_events: bool = False
    hints: bool = False

    def __post_init__(self) -> None:
        check_length("text", self.text, MAX_FILTER_LENGTH)
        if self.last is not UNSET and self.limit:
            raise ValueError("`last` is a limit itself, so give either `last` or `limit`")
        is_one_stream = self.kinds in (frozenset(["event"]), frozenset(["log"]))
        if self.since is not UNSET and (self.cursor or not self.selector or not is_one_stream):
            raise ValueError("`since` needs a `selector`, no `cursor`, and `kinds` of event or log alone")


class Entry(Body, tag_field="kind"):
    """`ts` is in Unix ms. It is the app's for an event or a log, and else the daemon's."""

    alias: str
    session_id: str
    run: int
    ts: int | float


class CallError(Body):
    type: str
    message: str
    details: Raw = ABSENT
    details_bytes: int | None = None
    details_preview: str | None = None


class CallEntry(Entry, tag="call"):
    """Its texts are redacted. It has no `outcome` while it runs.

    A value over `payloadMaxBytes` gives way to `truncated`, its size and its preview.
    """

    seq: int
    call_id: str
    name: str
    caller: CallerKind
    duration_ms: int
    outcome: Outcome | None = None
    truncated: bool = False
    args: Raw = ABSENT
    args_bytes: int | None = None
    args_preview: str | None = None
    result: Raw = ABSENT
    result_bytes: int | None = None
    result_preview: str | None = None
    error: CallError | None = None
    # What the app logged until it answered.
    problems: Digest | None = None
    # The pattern of the event that the caller went on to wait for.
    wait_for: str | None = None
    tag: str | None = None


class EventEntry(Entry, tag="event"):
    """From `name` on, the members are those of EventData."""

    seq: int
    # The daemon's time.
    received_at: int
    name: str
    truncated: bool = False
    payload_bytes: int | None = None
    payload_preview: str | None = None
    payload_error: str | None = None
    payload: Raw = ABSENT


class LoggedEntry(Entry, tag="log"):
    """The members are those of LogEntry."""

    seq: int
    name: str
    level: LogLevel
    message: str
    stack: list[str] | None = None
    count: int | None = None
    request: LoggedRequest | None = None
    # A server's id for the request that it was serving.
    serving: str | None = None


class RelaunchEntry(Entry, tag="relaunch"):
    """The run numbered `run` began here."""

    # The `seq` of the event, and of the log, that it follows.
    after: dict[StreamName, int]


class GapEntry(Entry, tag="gap"):
    """Entries of the kinds in `of` are missing here, or may be."""

    reason: Literal["dropped", "interrupted", "session_gone"]
    of: list[StreamName]
    message: str
    # At most this many. Absent when nobody knows.
    dropped: int | None = None
    # For `interrupted`, as in RelaunchEntry.
    after: dict[StreamName, int] | None = None


TimelineEntry = CallEntry | EventEntry | LoggedEntry | RelaunchEntry | GapEntry


class TimelinePage(Body):
    entries: list[TimelineEntry]
    # Opaque. Pass it back with the same filters.
    cursor: str
    # The sum of the page's gaps that could be counted.
    dropped: int
    # Matches after this page. Under `text` or `problems` it is an upper bound.
    remaining: int
    # How many of the `last` entries, the oldest of them, did not fit in `maxBytes`.
    omitted: int | None = None
    # When one session is read: that one or, once it has expired, the one that has taken its history on.
    session_id: str | None = None
    # That session has ended, and this page reaches its end.
    ended: bool = False
    hint: str | None = None


# JSON-RPC


class Request(Struct, gc=False):
    jsonrpc: Literal["2.0"]
    method: str
    id: RequestId | UnsetType = UNSET
    params: Raw = Raw(b"{}")


class CancelRequest(Params, kw_only=True):
    id: RequestId


class FailureData(Body):
    type: str
    details: Raw = ABSENT
    # For a call that was sent, and for a wait that timed out.
    problems: Digest | None = None


class Failure(Body):
    code: int
    message: str
    data: FailureData


class Progress(Body):
    progress: int | float | None = None
    message: str | None = None


class Waiting(Body):
    """What a wait is repeated with after a restart: `run`, and `since` or the `cursor` of `call`."""

    selector: str
    run: int
    since: int | None = None
    call: Called | None = None


class Notice(Body):
    """News of a running request. It has one member beside `request`."""

    request: RequestId
    progress: Progress | None = None
    hint: str | None = None
    waiting: Waiting | None = None
    page: TimelinePage | None = None


R = TypeVar("R")


class Message(Body, Generic[R]):
    """A line from the daemon: a reply with `result` or `error`, or a notification with `method`.

    The `params` of a `notice` are a Notice, and those of an `event` an AppEvent or a DaemonEvent.
    """

    jsonrpc: Literal["2.0"]
    id: RequestId | UnsetType = UNSET
    result: R | UnsetType = UNSET
    error: Failure | None = None
    method: Literal["notice", "event"] | None = None
    params: Raw = ABSENT


P = TypeVar("P", bound=Params)
METHODS: dict[str, "Method[Any, Any]"] = {}


class Method(Generic[P, R]):
    def __init__(self, name: str, params: type[P], reply: type[R]) -> None:
        self.name, self.params, self.reply = name, params, reply
        METHODS[name] = self


DAEMON_HELLO = Method("daemon.hello", Params, Hello)
DAEMON_STATUS = Method("daemon.status", Params, Status)
DAEMON_HEALTH = Method("daemon.health", Params, Health)
DAEMON_RELOAD = Method("daemon.reload", Params, ConfigChanges)
DAEMON_SHUTDOWN = Method("daemon.shutdown", Params, Done)
LINK_CREATE = Method("link.create", CreateLink, NewLink)
SESSIONS_LIST = Method("sessions.list", Params, list[SessionEntry])
SESSIONS_DESCRIBE = Method("sessions.describe", Selecting, SessionEntry)
SESSIONS_REVOKE = Method("sessions.revoke", Selecting, Done)
SESSIONS_WAIT = Method("sessions.wait", WaitForSession, SessionEntry)
SESSIONS_PRUNE = Method("sessions.prune", Params, list[SessionEntry])
SESSIONS_CHECK = Method("sessions.check", Params, list[CheckedSession])
PAIRINGS_LIST = Method("pairings.list", Params, list[PairingEntry])
PEERS_LIST = Method("peers.list", Params, list[PeerEntry])
PEERS_ALLOW = Method("peers.allow", AllowPeer, list[PeerEntry])
TOOLS_LIST = Method("tools.list", ListTools, ToolPage)
TOOLS_DESCRIBE = Method("tools.describe", DescribeTool, ListedTool)
TOOLS_CALL = Method("tools.call", CallTool, Called)
TOOLS_CANCEL = Method("tools.cancel", CancelCall, Cancelled)
EVENTS_LIST = Method("events.list", ListEvents, DeclaredEvents)
EVENTS_SINCE = Method("events.since", EventsSince, EventPage)
EVENTS_BREAKS = Method("events.breaks", Selecting, Breaks)
EVENTS_SUBSCRIBE = Method("events.subscribe", Subscribe, Done)
EVENTS_WAIT = Method("events.wait", WaitForEvent, Waited)
LOGS_SINCE = Method("logs.since", LogsSince, LogPage)
TIMELINE_READ = Method("timeline.read", ReadTimeline, TimelinePage)
REQUEST_CANCEL = Method("request.cancel", CancelRequest, Cancelled)
