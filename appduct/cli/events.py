"""`appduct events`"""

import os
import select
import stat
import sys
import threading
from contextlib import suppress

import click

from appduct.cli import event_text, options
from appduct.cli.flags import flags
from appduct.cli.groups import examples
from appduct.cli.output import hint, note, say, succeed, write_lines
from appduct.cli.remote import channel, locator, read
from appduct.control.channel import run_blocking
from appduct.control.flat import flat_wait
from appduct.control.lasting import wait_for_event
from appduct.control.pages import split_page
from appduct.control.rawjson import encode
from appduct.control.tail import Tail
from appduct.protocol.text import printable_json

_NAME_HELP = "Only events with this whole name, in which * stands for any text."
_name = click.option("--name", metavar="GLOB", callback=options.not_empty, help=_NAME_HELP)
_payload_max_bytes = click.option(
    "--payload-max-bytes", type=options.POSITIVE, help="Show only the start of a larger payload."
)


@click.group("events", epilog=examples("appduct events ls", "appduct events since 0 --name 'cart.*'"))
def command() -> None:
    """List, read and wait for an app's events.

    SELECTOR is a session's alias or id. It is needed only when several apps are connected.
    """


@command.command("ls", epilog=examples("appduct events ls", "appduct events ls --name checkout_completed"))
@options.selector
@_name
@options.limit
@options.offset
def list_events(selector: str | None, name: str | None, limit: int | None, offset: int | None) -> None:
    """List the events that the app declares.

    A --name without * also shows the payload's schema. To see what was posted, use `events since 0`.
    """
    query = {"name": name, "limit": limit, "offset": offset, "hints": not flags.json}
    page = read("events.list", {"selector": selector, **query})
    succeed(page, lambda: event_text.declared_list(page, name, offset))


@command.command(epilog=examples("appduct events tail --name 'cart.*'"))
@options.selector
@_name
@_payload_max_bytes
def tail(selector: str | None, name: str | None, payload_max_bytes: int | None) -> None:
    """Print events as they are posted, until Ctrl-C.

    With no SELECTOR it follows every session, later ones too. It outlasts a restart of the daemon,
    and writes every gap to stderr.
    """
    _exit_when_the_reader_leaves()
    following = Tail(locator(), selector, name, payload_max_bytes)
    if sys.stderr.isatty():
        note(f"Following {'that' if selector else 'every'} session from now on. Ctrl-C stops.")
    show = printable_json if flags.json else event_text.event_line
    with suppress(KeyboardInterrupt):
        for item in following:
            if isinstance(item, bytes):
                write_lines([show(item)])
            else:
                note(event_text.remark(item))


@command.command(
    epilog=examples("appduct events since 0", "appduct events since 12 --name 'cart.*' --limit 50")
)
@options.selector
@click.argument("cursor", type=options.CURSOR)
@_name
@options.limit
@_payload_max_bytes
def since(
    selector: str | None, cursor: int, name: str | None, limit: int | None, payload_max_bytes: int | None
) -> None:
    """Print the events posted after a cursor.

    CURSOR is 0 for all that the daemon still holds. The last line has the cursor to pass next time,
    how many events were dropped before they were read, and how many remain past --limit.
    """
    query = {"since": cursor, "name": name, "limit": limit, "payloadMaxBytes": payload_max_bytes}
    events, counters = split_page(
        read("events.since", {"selector": selector, "hints": True, **query}), "events"
    )
    if "hint" in counters:
        note(counters.pop("hint"))
    write_lines(map(printable_json if flags.json else event_text.event_line, events))
    if flags.json:
        write_lines([encode(counters)])
    else:
        say(event_text.counters_line(counters))
        if "interruptedAfter" in counters:
            note(event_text.interruption(counters["interruptedAfter"]))


@command.command(epilog=examples("appduct events wait --name 'checkout_*' --timeout 60000"))
@options.selector
@click.option("--name", metavar="GLOB", required=True, callback=options.not_empty, help=_NAME_HELP)
@click.option(
    "--since", type=options.CURSOR, metavar="CURSOR", help="Default: where the session's latest call began."
)
@click.option("--timeout", type=options.POSITIVE, metavar="MS", help="Default: 30000. At most 1500000.")
@_payload_max_bytes
def wait(
    selector: str | None, name: str, since: int | None, timeout: int | None, payload_max_bytes: int | None
) -> None:
    """Print the first matching event, waiting if need be.

    An event posted since the latest call counts, so a quick outcome is not missed.
    """
    query = {"name": name, "since": since, "timeoutMs": timeout, "payloadMaxBytes": payload_max_bytes}
    outcome = run_blocking(wait_for_event(channel(), {"selector": selector, **query}, hint))
    succeed(flat_wait(outcome), lambda: event_text.waited_line(outcome))


def _exit_when_the_reader_leaves() -> None:
    """Otherwise `events tail | head -1` would last until one more event failed to be written."""
    descriptor = sys.stdout.fileno()

    def watch() -> None:
        pipe = select.poll()
        pipe.register(descriptor, select.POLLERR)
        pipe.poll()
        os._exit(0)

    if stat.S_ISFIFO(os.fstat(descriptor).st_mode):
        threading.Thread(target=watch, daemon=True).start()
