"""Finds the app under test, which a fixture may only just have started."""

import time

from appduct.client.blocking_client import finish
from appduct.client.connecting import closed_on_failure
from appduct.client.processes import Processes
from appduct.control import retrying
from appduct.control.arguments import build
from appduct.control.channel import Channel
from appduct.protocol.contract import (
    SESSIONS_LIST,
    WaitForSession,
)
from appduct.protocol.errors import AppductError

_POLL_SECONDS = 0.05

__tracebackhide__ = True


def await_app(channel: Channel, selector: str | None, seconds: float) -> tuple[str | None, bool]:
    """The selector to go on with, and whether the app came in time."""
    deadline = time.monotonic() + seconds
    with closed_on_failure(channel):
        while _await_any(channel, selector, deadline):
            if selector is not None:
                return selector, True
            chosen, is_settled = _choose(channel)
            if is_settled:
                return chosen, True
            if time.monotonic() >= deadline:
                break
            finish(channel.sleep(_POLL_SECONDS))
    return selector, False


def _await_any(channel: Channel, selector: str | None, deadline: float) -> bool:
    timeout_ms = max(1, round((deadline - time.monotonic()) * 1000))
    wait = build(WaitForSession, selector=selector, may_be_new=selector is not None, timeout_ms=timeout_ms)
    try:
        finish(retrying.wait_for_session(channel, wait))
    except AppductError as error:
        if error.type == "tool_timeout":
            return False
        if error.type != "ambiguous_session":
            raise
    return True


def _choose(channel: Channel) -> tuple[str | None, bool]:
    """The app that this process started, or None to leave it to the daemon, and whether to go on now."""
    active = [each for each in finish(retrying.read(channel, SESSIONS_LIST)) if each.state == "active"]
    if not any(each.pid for each in active):
        return None, True
    processes = Processes()
    ours = [each for each in active if processes.is_ours(each.pid)]
    of_others = [each for each in active if processes.is_another_workers(each.pid)]
    # One with no tools may be a mere server behind the app. The daemon knows, but not whose each one is.
    candidates = [each for each in ours if each.tool_count] or (ours if of_others else [])
    if len(candidates) == 1:
        return candidates[0].session_id, True
    return None, not (of_others and not ours and processes.has_children)
