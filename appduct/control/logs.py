"""Logs, and a digest of them, in words. Every line is safe for a terminal."""

from appduct.protocol.contract import Digest, LogEntry, LoggedEntry
from appduct.protocol.text import printable

# How many are shown to a reader who gives no place to start.
NEWEST = 50


def as_log(entry: LoggedEntry) -> LogEntry:
    return LogEntry(**{name: getattr(entry, name) for name in LogEntry.__struct_fields__})


def entry_lines(entry: LogEntry) -> list[str]:
    times = f"  ({entry.count} times)" if entry.count else ""
    lines = [f"#{entry.seq}  {entry.level}  {entry.name}  {entry.message}{times}"]
    if entry.request and entry.request.body:
        lines.append(f"    response: {entry.request.body}")
    return list(map(printable, [*lines, *(f"    at {frame}" for frame in entry.stack or ())]))


def digest_lines(digest: Digest) -> list[str]:
    counts = f"errors: {digest.errors}, warnings: {digest.warnings}"
    if digest.dropped:
        counts += f", and {digest.dropped} logs that are gone unread"
    return [f"Meanwhile the app logged problems ({counts}).", *(f"  {line}" for line in digest.lines)]
