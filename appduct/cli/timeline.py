"""`appduct timeline`"""

from collections.abc import Callable
from typing import Any, get_args

import click
from msgspec.json import encode

from appduct.cli import options
from appduct.cli.flags import channel, flags
from appduct.cli.following import DISCONNECTED, follow
from appduct.cli.options import examples, param
from appduct.cli.output import note, note_gap, write_lines
from appduct.cli.streams import SEEING_IT_WHOLE, is_for_a_terminal, write_counters
from appduct.cli.timeline_words import plain_lines
from appduct.control.arguments import build
from appduct.control.channel import run_blocking
from appduct.control.logs import NEWEST
from appduct.control.timeline import read_timeline
from appduct.protocol.contract import ReadTimeline, StreamName, TimelineEntry, TimelinePage
from appduct.protocol.text import printable_json

_FILTERS = [
    click.option(
        "--problems", is_flag=True, help="Only errors, warnings, and calls that failed or led to one."
    ),
    click.option(
        "--kind",
        "kinds",
        type=click.Choice(get_args(StreamName)),
        multiple=True,
        help="Only this kind. Give it again for another.",
    ),
    param(
        ReadTimeline,
        "name",
        "Only tools, events and logs' sources with this name, in which * stands for any text.",
        metavar="GLOB",
        shell_complete=options.completing("timeline"),
    ),
    param(ReadTimeline, "text", "Only entries that hold this text, in any case.", metavar="TEXT"),
]


def filters(command: options.F) -> options.F:
    for option in reversed(_FILTERS):
        command = option(command)
    return command


@click.command(
    epilog=examples(
        "appduct timeline --problems",
        "appduct timeline shop --kind call --kind event --text order-1001",
        "appduct timeline --follow",
    )
)
@options.selector
@click.option(
    "--follow", "-f", "follows", is_flag=True, help="Go on printing as things happen, until Ctrl-C."
)
@filters
@param(ReadTimeline, "cursor", "Show those after this cursor, oldest first.", "--since", metavar="CURSOR")
@param(
    ReadTimeline, "last", f"Show the newest this many. Without --since or --limit, the default is {NEWEST}."
)
@param(ReadTimeline, "limit", "Show the oldest this many.")
@param(ReadTimeline, "payload_max_bytes", "Show only the start of larger payloads, args and results.")
@param(ReadTimeline, "wait_ms", "If there is nothing to show, wait this long for it.", "--wait", metavar="MS")
def timeline(follows: bool, kinds: tuple[StreamName, ...], **params: Any) -> None:
    """Print an app's calls, events and logs in the order in which they happened.

    Relaunches and gaps are among them. With no SELECTOR it merges every session. The last line has
    the cursor for the next --since.
    """
    if follows and (params["limit"] or params["wait_ms"]):
        raise click.UsageError("--follow prints all that comes, so it takes neither --limit nor --wait.")
    if all(params[name] is None for name in ("cursor", "last", "limit")):
        params["last"] = NEWEST
    query = build(ReadTimeline, kinds=frozenset(kinds) or None, settled=follows, hints=True, **params)
    page = run_blocking(read_timeline(channel(), query))
    lines = _lines_maker(page)

    def show(entries: list[TimelineEntry]) -> None:
        write_lines(line.encode() for entry in entries for line in lines(entry))

    if not follows:
        show(page.entries)
        write_counters(page)
        if is_for_a_terminal() and any("…" in line for entry in page.entries for line in lines(entry)):
            note(SEEING_IT_WHOLE)
    elif is_for_a_terminal():
        whom = (params["selector"] or "one session") if page.session_id else "every session"
        note(f"Following {whom}. Ctrl-C stops.\n{SEEING_IT_WHOLE}")
    if page.hint and not (follows and page.ended):
        note(page.hint)
    if follows:
        follow(query, page, show, lambda is_back: note_gap("Reconnected." if is_back else DISCONNECTED))


def _lines_maker(page: TimelinePage) -> Callable[[TimelineEntry], list[str]]:
    is_merged = page.session_id is None
    if is_for_a_terminal():
        from appduct.cli.columns import TimelineColumns

        return TimelineColumns(page.entries, is_merged=is_merged).lines
    if flags.json:
        return lambda entry: [printable_json(encode(entry)).decode()]
    return lambda entry: plain_lines(entry, is_merged=is_merged)
