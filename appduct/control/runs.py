"""Tells the logs of the app's current run from older ones, which a fix may have made stale."""

from appduct.protocol.contract import LogPage


def has_earlier_runs(page: LogPage) -> bool:
    return bool(page.logs) and page.logs[0].run != page.run


def run_heading(page: LogPage, run: int) -> str:
    if run != page.run:
        return f"Run {run}, before the app was reloaded or launched again:"
    # With more to read, the page's run is only that of its last log.
    return f"Run {run}:" if page.remaining else f"Run {run}, the current one:"


def runs_note(page: LogPage) -> str | None:
    if not has_earlier_runs(page) or page.remaining:
        return None
    current = [entry.seq for entry in page.logs if entry.run == page.run]
    which = f"only the logs from seq {current[0]} on are" if current else "none of these logs is"
    return f"The app is now in run {page.run}, and {which} from it."
