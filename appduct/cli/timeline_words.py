"""A timeline's entries in words. Every line is safe for a terminal."""

from appduct.cli.streams import time_of_day
from appduct.control.events import as_app_event, data_in_words, value_in_words
from appduct.control.logs import as_log, digest_lines, entry_lines
from appduct.protocol.contract import (
    CallEntry,
    EventEntry,
    GapEntry,
    LoggedEntry,
    RelaunchEntry,
    TimelineEntry,
)
from appduct.protocol.images import without_images
from appduct.protocol.text import printable


def plain_lines(entry: TimelineEntry, *, is_merged: bool) -> list[str]:
    """Only an image's data is left out. Lines after an entry's first are indented."""
    rest: list[str] = []
    if isinstance(entry, CallEntry):
        cells = f"#{entry.seq}", printable(entry.name), outcome_of(entry), call_summary(entry), args_of(entry)
        first = "  ".join(filter(None, cells))
        rest = [f"    {line}" for line in [*answer_lines(entry), *problem_lines(entry)]]
    elif isinstance(entry, EventEntry):
        first = f"#{entry.seq}  {data_in_words(as_app_event(entry).data)}"
    elif isinstance(entry, LoggedEntry):
        first, *rest = entry_lines(as_log(entry))
    else:
        first = break_in_words(entry)
    alias = [printable(entry.alias) or "-"] if is_merged else []
    return ["  ".join([time_of_day(entry.ts), *alias, kind_of(entry), first]), *rest]


def kind_of(entry: TimelineEntry) -> str:
    return str(entry.__struct_config__.tag)


def outcome_of(call: CallEntry) -> str:
    return call.outcome or "running"


def call_summary(call: CallEntry) -> str:
    waits = f", then waits for {printable(call.wait_for)}" if call.wait_for else ""
    return f"{call.duration_ms} ms  by {call.caller}{waits}"


def args_of(call: CallEntry) -> str:
    return value_in_words(without_images(call.args), call.args_preview, call.args_bytes)


def answer_lines(call: CallEntry) -> list[str]:
    if error := call.error:
        details = value_in_words(without_images(error.details), error.details_preview, error.details_bytes)
        return [printable(f"{error.type}: {error.message}"), *([f"details: {details}"] if details else [])]
    result = value_in_words(without_images(call.result), call.result_preview, call.result_bytes)
    return [f"result: {result}"] if result else []


def problem_lines(call: CallEntry) -> list[str]:
    return digest_lines(call.problems) if call.problems else []


def break_in_words(entry: GapEntry | RelaunchEntry) -> str:
    if isinstance(entry, GapEntry):
        return printable(entry.message)
    return f"Run {entry.run} began. The app's state may have been reset."
