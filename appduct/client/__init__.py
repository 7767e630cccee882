"""Call a running app's tools and read its events, from a script or a test."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "AppductError",
    "AsyncClient",
    "CallOutcome",
    "Client",
    "DaemonConnectionError",
    "DeclaredEvent",
    "Digest",
    "Event",
    "EventPage",
    "EventWithoutPayload",
    "Expectation",
    "Link",
    "LogEntry",
    "LogPage",
    "NoSessionError",
    "PolicyError",
    "Session",
    "TimedOutError",
    "TimelineCall",
    "TimelineEntry",
    "TimelineError",
    "TimelineEvent",
    "TimelineGap",
    "TimelineLog",
    "TimelinePage",
    "TimelineRelaunch",
    "Tool",
    "ToolFailedError",
    "TruncatedEvent",
    "TruncatedWaitedEvent",
    "WaitedEvent",
    "connect",
    "connect_async",
    "link",
    "link_async",
    "sessions",
    "sessions_async",
    "wait_for_session",
    "wait_for_session_async",
]

if TYPE_CHECKING:
    from appduct.client.async_client import AsyncClient
    from appduct.client.blocking_client import Client
    from appduct.client.connecting import connect, connect_async, sessions, sessions_async
    from appduct.client.expecting import Expectation
    from appduct.client.linking import Link, link, link_async, wait_for_session, wait_for_session_async
    from appduct.client.results import (
        CallOutcome,
        DeclaredEvent,
        Event,
        EventPage,
        EventWithoutPayload,
        Session,
        Tool,
        TruncatedEvent,
        TruncatedWaitedEvent,
        WaitedEvent,
    )
    from appduct.client.timeline import (
        TimelineCall,
        TimelineEntry,
        TimelineError,
        TimelineEvent,
        TimelineGap,
        TimelineLog,
        TimelinePage,
        TimelineRelaunch,
    )
    from appduct.protocol.contract import Digest, LogEntry, LogPage
    from appduct.protocol.errors import (
        AppductError,
        DaemonConnectionError,
        NoSessionError,
        PolicyError,
        TimedOutError,
        ToolFailedError,
    )
else:
    # Every pytest run imports this package for its plugin, so a name is loaded when it is asked for.
    def __getattr__(name):
        if name in __all__:
            for module in (
                "..protocol.errors",
                ".results",
                ".timeline",
                ".async_client",
                ".connecting",
                ".linking",
                "..protocol.contract",
            ):
                if found := getattr(import_module(module, __name__), name, None):
                    return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return __all__
