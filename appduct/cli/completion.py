"""The names that a shell's Tab offers. They come from a daemon that is running and answers at once."""

import io
import re
import threading
from contextlib import closing, redirect_stderr, suppress
from typing import Literal

import click

from appduct.cli.flags import locator
from appduct.control.arguments import build
from appduct.control.connection import Connection
from appduct.protocol import contract
from appduct.protocol.errors import AppductError

Names = Literal["aliases", "tools", "groups", "events", "logs", "timeline"]

_PATIENCE_SECONDS = 2
_NEWEST = 500
# A shell may put a name on the command line unquoted, and an app chooses its own.
_SAFE_NAME = re.compile(r"\w[\w.:/@+-]*")


def complete(
    context: click.Context, kinds: tuple[Names, ...], typed: str, default_session: str | None
) -> list[str]:
    names: list[str] = []
    # On a thread, so that a daemon which is slow to answer does not hold up the shell.
    asking = threading.Thread(target=_gather, args=[names, context, kinds, default_session], daemon=True)
    asking.start()
    asking.join(_PATIENCE_SECONDS)
    return [name for name in dict.fromkeys(names) if name.startswith(typed) and _SAFE_NAME.fullmatch(name)]


def _gather(
    names: list[str], context: click.Context, kinds: tuple[Names, ...], default_session: str | None
) -> None:
    with (
        suppress(AppductError, OSError),
        redirect_stderr(io.StringIO()),
        closing(locator().connect(start=False)) as daemon,
    ):
        sessions = daemon.request(contract.SESSIONS_LIST)
        words = _words_of(context)
        known = {key for each in sessions for key in (each.alias, each.session_id)}
        selector = next((word for word in words if word in known), None)
        for kind in kinds:
            if kind == "aliases":
                names += [] if words else [each.alias for each in sessions]
            # A tool's name comes first, or straight after a selector.
            elif kind != "tools" or words in ([], [selector]):
                names += sorted(_of_session(daemon, kind, selector or default_session))


def _words_of(context: click.Context) -> list[str]:
    """The command's arguments so far. click leaves them in `args` when an option still lacks its value."""
    words: list[object] = [*context.args]
    for parameter in context.command.params:
        if isinstance(parameter, click.Argument):
            value = context.params.get(parameter.name or "")
            words += value if isinstance(value, tuple) else [value]
    return [word for word in words if isinstance(word, str)]


def _of_session(daemon: Connection, kind: Names, selector: str | None) -> list[str]:
    if kind == "timeline":
        recent = build(contract.ReadTimeline, selector=selector, last=_NEWEST, payload_max_bytes=1)
        entries = daemon.request(contract.TIMELINE_READ, recent).entries
        return [
            each.name for each in entries if not isinstance(each, contract.GapEntry | contract.RelaunchEntry)
        ]
    if kind == "logs":
        newest = build(contract.LogsSince, selector=selector, last=_NEWEST)
        return [entry.name for entry in daemon.request(contract.LOGS_SINCE, newest).logs]
    if kind == "events":
        declared = daemon.request(contract.EVENTS_LIST, build(contract.ListEvents, selector=selector))
        query = build(contract.EventsSince, selector=selector, last=_NEWEST, payload_max_bytes=1)
        posted = daemon.request(contract.EVENTS_SINCE, query)
        return [*(each.name for each in declared.events), *(each.data.name for each in posted.events)]
    page = daemon.request(contract.TOOLS_LIST, build(contract.ListTools, selector=selector))
    return (
        [tool.name for tool in page.tools] if kind == "tools" else [each.group or "" for each in page.groups]
    )
