"""`appduct events`"""

from functools import partial
from typing import Any

import click
from msgspec.json import encode

from appduct.cli import options
from appduct.cli.event_lines import line_maker, waited_line
from appduct.cli.flags import channel, flags, read
from appduct.cli.options import examples, param
from appduct.cli.output import hint, note, succeed, write_lines
from appduct.cli.streams import (
    write_counters,
)
from appduct.control.arguments import build
from appduct.control.channel import run_blocking
from appduct.control.events import flatten_wait, gap_notes
from appduct.control.retrying import wait_for_event
from appduct.protocol import contract
from appduct.protocol.contract import EventsSince, WaitForEvent

_name = partial(
    param,
    EventsSince,
    "name",
    "Only events with this whole name, in which * stands for any text.",
    metavar="GLOB",
    shell_complete=options.completing("events"),
)
_payload_max_bytes = param(EventsSince, "payload_max_bytes", "Show only the start of a larger payload.")


@click.group(epilog=examples("appduct events ls", "appduct events since 0 --name 'cart.*'"))
def events() -> None:
    """List, read and wait for an app's events.

    SELECTOR is a session's alias or id. It is needed only when several apps are connected.
    Its default is $APPDUCT_SESSION.
    """


@events.command("ls", epilog=examples("appduct events ls", "appduct events ls --name checkout_completed"))
@options.selector
@_name()
@options.limit
@options.offset
def list_events(**params: Any) -> None:
    """List the events that the app declares.

    A --name without * also shows the payload's schema. To see what was posted, use `events since 0`.
    """
    from appduct.cli.listings import event_list, with_hint

    page = read(contract.EVENTS_LIST, hints=True, **params)
    succeed(encode(page), lambda: with_hint(event_list(page, params["name"], params["offset"]), page.hint))


@events.command(epilog=examples("appduct events tail --last 10", "appduct events tail --name 'cart.*'"))
@options.selector
@_name()
@param(EventsSince, "last", "Begin with the newest this many that were already posted.")
@_payload_max_bytes
def tail(**params: Any) -> None:
    """Print events as they are posted, until Ctrl-C.

    With no SELECTOR it follows every session, later ones too. It outlasts a restart of the daemon,
    and writes every gap to stderr.
    """
    from appduct.cli.tail import tail_events

    tail_events(**params)


@events.command(
    epilog=examples("appduct events since 0 --last 10", "appduct events since 12 --name 'cart.*' --limit 50")
)
@options.selector
@options.cursor
@_name()
@options.limit
@param(EventsSince, "last", "Show the newest this many, in place of the oldest.")
@param(EventsSince, "max_bytes", "Stop before the events, as JSON, pass this size. One is always shown.")
@_payload_max_bytes
def since(**params: Any) -> None:
    """Print the events posted after a cursor.

    CURSOR is 0 for all that the daemon still holds. The last line has the cursor to pass next time,
    how many events were dropped before they were read, and how many remain past --limit.
    """
    page = read(contract.EVENTS_SINCE, hints=True, **params)
    write_lines(map(line_maker(page.events, None, cuts=False), page.events))
    write_counters(page)
    for text in filter(None, [*([] if flags.json else gap_notes(page)), page.hint]):
        note(text)


@events.command(epilog=examples("appduct events wait --name 'checkout_*' --timeout 60000"))
@options.selector
@_name(required=True)
@param(
    WaitForEvent,
    "since",
    "Default: where the latest call, or else this launch of the app, began.",
    metavar="CURSOR",
)
@param(WaitForEvent, "timeout_ms", "Default: 30000. At most 1500000.", "--timeout", metavar="MS")
@_payload_max_bytes
def wait(**params: Any) -> None:
    """Print the first matching event, waiting if need be.

    An event posted since the latest call counts, so a quick outcome is not missed.
    """
    reply = run_blocking(wait_for_event(channel(), build(WaitForEvent, **params), hint))
    succeed(encode(flatten_wait(reply)), lambda: waited_line(reply))
