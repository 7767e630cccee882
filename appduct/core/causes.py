"""Follows an app's failed requests into the servers that served them.

No header marks a request, so it is known by its method, path, status and time. The times are the daemon's,
since a phone's clock may be wrong.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote

from msgspec import UNSET

from appduct.core.buffer import Retained
from appduct.core.logs import SERVED, is_problem
from appduct.core.session import Session
from appduct.protocol.frames import PostedLog, PostedRequest

# How much later than the other either side's log of one request may reach the daemon.
_LAG_MS = 2000
_MOST_FOLLOWED = 16
_ORIGIN = re.compile(r"^(?:[a-zA-Z][a-zA-Z0-9+.-]*:)?//[^/?#]*")

Logged = Retained[PostedLog]


class Causes(NamedTuple):
    # What servers logged while they served those requests, each with its alias.
    problems: list[tuple[str, PostedLog]]
    # Where a server had more such requests than the app made: its alias, and how many it had.
    doubts: list[tuple[str, int]]
    # When the latest request failed whose cause may still be on its way here, in Unix ms.
    awaited_since: int | None


def find_causes(app: Session, servers: Iterable[Session], logs: list[Logged], after_ms: int) -> Causes:
    """Looks at what the servers have logged since `after_ms`."""
    failures: dict[object, list[Logged]] = {}
    for each in logs:
        if (request := _failed(each.entry)) and (len(failures) < _MOST_FOLLOWED or _key(request) in failures):
            failures.setdefault(_key(request), []).append(each)
    if not failures:
        return Causes([], [], None)
    recent = {server: _logs_after(server, after_ms) for server in servers}
    found: dict[tuple[Session, int], PostedLog] = {}
    doubts: list[tuple[str, int]] = []
    awaited: list[int] = []
    queue = [(app, alike) for alike in failures.values()]
    for client, alike in queue:
        is_explained, is_anyone_silent = False, False
        for server in (each for each in recent if each is not client):
            ids = _serving_ids(recent[server], alike)
            own = [each for each in recent[server] if each.entry.serving in ids] if ids else []
            problems = [each for each in own if is_problem(each.entry) and each.entry.name != SERVED]
            is_explained |= bool(problems)
            is_anyone_silent |= not ids and server.socket is not None
            if problems and len(ids) > sum(int(each.entry.count or 1) for each in alike):
                doubts.append((server.identity.alias, len(ids)))
            for each in problems:
                # A server's own failed request leads on to the next server.
                if (
                    (server, each.seq) not in found
                    and _failed(each.entry)
                    and len(queue) < 2 * _MOST_FOLLOWED
                ):
                    queue.append((server, [each]))
                found[server, each.seq] = each.entry
        sent = alike[-1].entry.request
        if is_anyone_silent and not is_explained and sent and (sent.status or 500) >= 500:
            awaited.append(alike[-1].time)
    problems_found = [(server.identity.alias, log) for (server, _), log in found.items()]
    return Causes(problems_found, doubts, max(awaited, default=None))


def _failed(log: PostedLog) -> PostedRequest | None:
    return log.request if log.request and log.name != SERVED and is_problem(log) else None


def _key(request: PostedRequest) -> object:
    return request.method, request.url, request.status


def _logs_after(server: Session, after_ms: int) -> list[Logged]:
    buffer = server.logs.buffer
    slots = range(bisect_right(buffer.times, after_ms, buffer.oldest), len(buffer.entries))
    return [buffer.at(slot) for slot in slots if buffer.entries[slot].serving]


def _serving_ids(logs: list[Logged], alike: list[Logged]) -> set[object]:
    """The ids of the served requests that may be these. An exact path wins over one that a proxy rewrote."""
    sent = alike[0].entry.request
    assert sent
    path = _path(sent.url)
    earliest, latest = alike[0].time - sent.ms - _LAG_MS, alike[-1].time + _LAG_MS
    served = [
        (_path(request.url), each.entry.serving)
        for each in logs
        if each.entry.name == SERVED
        and (request := each.entry.request)
        and request.method.upper() == sent.method.upper()
        # A browser hides the status of a response that CORS refuses, as an error page often is.
        and (sent.status is UNSET or request.status == sent.status)
        and earliest <= each.time <= latest
    ]
    exact: set[object] = {serving for own, serving in served if own == path}
    return exact or {serving for own, serving in served if _differ_by_a_prefix(own, path)}


def _path(url: str) -> str:
    # Some servers know a path only as they have decoded it.
    path = unquote(_ORIGIN.sub("", url).partition("#")[0])
    return path if path.startswith("/") else f"/{path}"


def _differ_by_a_prefix(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return shorter.partition("?")[0] != "/" and longer.endswith(shorter)
