"""What printing events, logs and the timeline have in common."""

import os
import stat
import sys
import threading
import time

from msgspec.json import encode

from appduct.cli.flags import flags
from appduct.cli.output import write_lines
from appduct.control.events import counters
from appduct.protocol.contract import EventPage, LogPage, TimelinePage
from appduct.system.terminal import THROUGH_A_PIPE, wait_until_unread

SEEING_IT_WHOLE = f"… marks what did not fit. Add `{THROUGH_A_PIPE}` to see all of it."


def time_of_day(unix_ms: float) -> str:
    seconds, milliseconds = divmod(int(unix_ms), 1000)
    try:
        return f"{time.strftime('%H:%M:%S', time.localtime(seconds))}.{milliseconds:03}"
    except (OverflowError, OSError):  # A log's time is the app's, and may be any number.
        return "??:??:??.???"


def is_for_a_terminal() -> bool:
    return sys.stdout.isatty() and not flags.json


def write_counters(page: EventPage | LogPage | TimelinePage) -> None:
    in_words = ", ".join(
        f"{name}: {'true' if value is True else value}" for name, value in counters(page).items()
    )
    write_lines([encode(counters(page)) if flags.json else in_words.encode()])


def exit_when_the_reader_leaves() -> None:
    """Otherwise `events tail | head -1` would last until one more event failed to be written."""
    descriptor = sys.stdout.fileno()

    def watch() -> None:
        wait_until_unread(descriptor)
        os._exit(0)

    if stat.S_ISFIFO(os.fstat(descriptor).st_mode):
        threading.Thread(target=watch, daemon=True).start()
