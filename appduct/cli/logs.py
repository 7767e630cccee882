"""`appduct logs`"""

from collections import deque
from collections.abc import Callable
from typing import Any

import click
from msgspec.json import encode
from msgspec.structs import replace

from appduct.cli import options
from appduct.cli.flags import flags, read
from appduct.cli.options import examples, param
from appduct.cli.output import note, note_gap, say, styler, write_lines
from appduct.cli.streams import (
    SEEING_IT_WHOLE,
    is_for_a_terminal,
    time_of_day,
    write_counters,
)
from appduct.control.arguments import build
from appduct.control.events import gap_notes, relaunch_note
from appduct.control.logs import NEWEST, as_log, entry_lines
from appduct.control.runs import has_earlier_runs, run_heading
from appduct.protocol.contract import (
    LOGS_SINCE,
    SESSIONS_DESCRIBE,
    TIMELINE_READ,
    LogEntry,
    LoggedEntry,
    LogPage,
    LogsSince,
    ReadTimeline,
    TimelineEntry,
)
from appduct.protocol.text import printable_json


@click.command(
    epilog=examples(
        "appduct logs --problems", "appduct logs --name request --last 5", "appduct logs --follow"
    )
)
@options.selector
@click.option("--follow", "-f", is_flag=True, help="Go on printing logs as they come, until Ctrl-C.")
@click.option("--problems", is_flag=True, help="Only errors, warnings and failed requests.")
@param(
    LogsSince,
    "name",
    "Only logs from this source, such as request or 'error.*'.",
    metavar="GLOB",
    shell_complete=options.completing("logs"),
)
@param(LogsSince, "since", "Show those after this cursor, oldest first.", metavar="CURSOR")
@param(LogsSince, "last", f"Show the newest this many. Without --since, the default is {NEWEST}.")
def logs(follow: bool, **params: Any) -> None:
    """Print an app's logs, errors and requests.

    Credentials in them are redacted. The last line has the cursor for the next --since, and gaps go
    to stderr. With --follow, it outlasts a relaunch of the app and a restart of the daemon.
    """
    if params["since"] is None:
        params["last"] = params["last"] or NEWEST
    if follow:
        _follow(**params)
        return
    page = read(LOGS_SINCE, hints=True, **params)
    lines = _lines_maker(page.logs)
    _print(page, lines)
    write_counters(page)
    if is_for_a_terminal() and any("…" in line for entry in page.logs for line in lines(entry)):
        note(SEEING_IT_WHOLE)


def _follow(selector: str | None, **filters: object) -> None:
    from appduct.cli.following import break_note, follow, print_stream

    session = read(SESSIONS_DESCRIBE, selector=selector)
    wanted = {
        "selector": session.session_id,
        "kinds": frozenset(["log"]),
        "settled": True,
        "skip_expired": True,
        **filters,
    }
    first = read(TIMELINE_READ, hints=True, **wanted)
    lines = _lines_maker([as_log(entry) for entry in first.entries if isinstance(entry, LoggedEntry)])

    def show(entries: list[TimelineEntry]) -> None:
        print_stream(
            entries,
            LoggedEntry,
            lambda logged: (line.encode() for entry in logged for line in lines(as_log(entry))),
            lambda entry: break_note(entry, "log"),
        )

    def tell(is_connected: bool) -> None:
        if not is_connected:
            note_gap("Disconnected: the daemon stopped. Waiting to reconnect.")

    if is_for_a_terminal():
        note(f"Following {session.alias}. Ctrl-C stops.\n{SEEING_IT_WHOLE}")
    if first.hint:
        note(first.hint)
    follow(build(ReadTimeline, **wanted), first, show, tell, session)


def _lines_maker(known: list[LogEntry]) -> Callable[[LogEntry], list[str]]:
    if is_for_a_terminal():
        from appduct.cli.columns import LogColumns

        return LogColumns(known).lines
    if flags.json:
        return lambda entry: [printable_json(encode(entry)).decode()]
    return lambda entry: [f"{time_of_day(entry.ts)}  " + "\n".join(entry_lines(entry))]


def _print(page: LogPage, lines: Callable[[LogEntry], list[str]]) -> None:
    for text in gap_notes(replace(page, relaunched_after=None)):
        note_gap(text)
    relaunches = page.relaunches or ([] if page.relaunched_after is None else [page.relaunched_after])
    untold, run = deque(relaunches), None
    has_headings = has_earlier_runs(page) and not flags.json
    for entry in page.logs:
        while untold and untold[0] < entry.seq:
            note_gap(relaunch_note(untold.popleft()))
        if has_headings and entry.run != run:
            say(styler(bold=True)(run_heading(page, run := entry.run)))
        write_lines(map(str.encode, lines(entry)))
    for after in untold:
        note_gap(relaunch_note(after))
    if has_headings and run != page.run:
        say(styler(bold=True)(f"{run_heading(page, page.run)} none."))
    if page.hint:
        note(page.hint)
