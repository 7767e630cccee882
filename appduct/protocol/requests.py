"""The requests of the control socket, and the params of each method."""

import re
from typing import Annotated, Literal

from msgspec import UNSET, Meta, Raw, Struct, UnsetType

from appduct.protocol.descriptors import Text
from appduct.protocol.jsontext import is_object
from appduct.protocol.limits import MAX_FILTER_LENGTH, MAX_LINK_TTL_SECONDS
from appduct.protocol.text import ALIAS_PATTERN, GROUP_PATTERN, check_length

# Counts stay within what every JSON reader holds exactly.
Positive = Annotated[int, Meta(ge=1, le=2**53)]
Count = Annotated[int, Meta(ge=0, le=2**53)]
Transport = Literal["native", "web"]
EventKind = Literal[
    "app_event",
    "daemon_started",
    "link_created",
    "link_expired",
    "session_claimed",
    "session_suspended",
    "session_resumed",
    "session_revoked",
    "session_expired",
    "tools_changed",
    "events_changed",
    "tool_call_started",
    "tool_call_progress",
    "tool_call_finished",
]
RequestId = int | float | str | None


class Request(Struct, gc=False):
    jsonrpc: Literal["2.0"]
    method: str
    id: RequestId | UnsetType = UNSET
    params: Raw = Raw(b"{}")


class Params(Struct, rename="camel", kw_only=True, gc=False):
    """No params, and the base of the others."""


class Selecting(Params, kw_only=True):
    selector: str | UnsetType = UNSET


class Paged(Selecting, kw_only=True):
    limit: Positive | UnsetType = UNSET
    offset: Count = 0


class CreateLink(Params, kw_only=True):
    ttl_seconds: Annotated[int, Meta(ge=1, le=MAX_LINK_TTL_SECONDS)] | UnsetType = UNSET
    address_override: str | UnsetType = UNSET
    transport: Transport = "native"
    alias: str | UnsetType = UNSET

    def __post_init__(self) -> None:
        if self.alias is not UNSET and not re.fullmatch(f"(?!-){ALIAS_PATTERN}", self.alias):
            raise ValueError("`alias` must be 1 to 128 of a-z, 0-9 and -, and cannot start with -")


class WaitForSession(Params, kw_only=True):
    selector: str
    timeout_ms: Positive | UnsetType = UNSET


class ListTools(Paged, kw_only=True):
    group: str | UnsetType = UNSET
    filter: str = ""

    def __post_init__(self) -> None:
        if self.group is not UNSET and not re.fullmatch(GROUP_PATTERN, self.group):
            raise ValueError("`group` must be a group's name, such as cart or cart/items")
        check_length("filter", self.filter, MAX_FILTER_LENGTH)


class DescribeTool(Selecting, kw_only=True):
    name: Text


class WaitFor(Params, kw_only=True):
    name: Text
    timeout_ms: Positive | UnsetType = UNSET
    payload_max_bytes: Positive | UnsetType = UNSET


class CallTool(Selecting, kw_only=True):
    name: Text
    args: Raw
    timeout_ms: Positive | UnsetType = UNSET
    caller: Literal["cli", "mcp", "client"] = "client"
    consent: Literal["elicitation"] | UnsetType = UNSET
    can_ask: bool = False
    wait_for: WaitFor | UnsetType = UNSET
    notices: bool = False

    def __post_init__(self) -> None:
        if not is_object(self.args):
            raise ValueError("`args` must be an object")


class CancelCall(Selecting, kw_only=True):
    call_id: str
    reason: Annotated[str, Meta(min_length=1, max_length=1024)] = "client_cancelled"


class CancelRequest(Params, kw_only=True):
    id: RequestId


class ListEvents(Paged, kw_only=True):
    name: Text = "*"
    hints: bool = False


class EventsSince(Selecting, kw_only=True):
    since: Count = 0
    limit: Positive | UnsetType = UNSET
    name: Text = "*"
    payload_max_bytes: Positive | UnsetType = UNSET
    hints: bool = False


class Subscribe(Params, kw_only=True):
    session_selector: str | UnsetType = UNSET
    kinds: frozenset[EventKind] | UnsetType = UNSET
    name: Text = "*"
    payload_max_bytes: Positive | UnsetType = UNSET


class WaitForEvent(WaitFor, kw_only=True):
    selector: str | UnsetType = UNSET
    since: Count | UnsetType = UNSET
    notices: bool = False
