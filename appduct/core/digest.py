"""The problems behind a call or a wait, in a few lines."""

from collections import Counter
from collections.abc import Callable

from msgspec.json import encode

from appduct.core.causes import Causes, find_causes
from appduct.core.logs import log_matches
from appduct.core.session import Session
from appduct.core.sessions import Sessions
from appduct.protocol.contract import Digest
from appduct.protocol.frames import PostedLog
from appduct.protocol.text import is_library_frame, printable

_LINES = 4
# With the counts around them, the lines stay under 1 KB.
_LINES_BYTES = 840
# A server logs a request after it has answered it, so that log can come after the app's own.
_SERVER_LAG_MS = 150
_LOOK_AGAIN_SECONDS = 0.005


class Span:
    """What a session has logged after the seq `since`, from the moment `began_at` on the steady clock."""

    def __init__(self, sessions: Sessions, session: Session, since: int, began_at: float) -> None:
        self._sessions, self._session, self._since = sessions, session, since
        clock = sessions.clock
        self._began_ms = int((clock.wall_time() - min(clock.seconds() - began_at, clock.wall_time())) * 1000)

    def digest(self) -> Digest | None:
        return self._digest()[0]

    def when_explained(self, then: Callable[[Digest | None], None]) -> None:
        """Gives the digest at once, unless a server may be about to say why a request failed."""
        found, awaited_since = self._digest()
        clock = self._sessions.clock
        if awaited_since and 0 <= clock.wall_time() * 1000 - awaited_since < _SERVER_LAG_MS:
            clock.callLater(_LOOK_AGAIN_SECONDS, self.when_explained, then)
        else:
            then(found)

    def _digest(self) -> tuple[Digest | None, int | None]:
        logs, since = self._session.logs, self._since
        if logs.latest <= since:
            return None, None
        own = [logs.buffer.at(slot) for slot in log_matches(logs, "*", since, True)]
        dropped = logs.missing(since, logs.latest)
        if not own and not dropped:
            return None, None
        servers = (each for each in self._sessions.by_id.values() if each.may_serve)
        causes = find_causes(self._session, servers, own, self._began_ms)
        problems = [("", each.entry) for each in own] + causes.problems
        levels: Counter[str] = Counter()
        for _, log in problems:
            levels[log.level] += int(log.count or 1)
        lines = _lines(problems, causes)
        return Digest(levels["error"], levels["warn"], lines, since, dropped or None), causes.awaited_since


def _lines(problems: list[tuple[str, PostedLog]], causes: Causes) -> list[str]:
    """Each problem has its server's alias, or none if it is the app's own."""
    # Those that say the same share a line, so that a retry loop does not crowd out the rest.
    alike: dict[object, tuple[str, PostedLog, int]] = {}
    for alias, log in problems:
        request = log.request
        key = alias, log.level, (request.method, request.url, request.status) if request else log.message
        _, first, earlier = alike.get(key, (alias, log, 0))
        alike[key] = alias, first, earlier + int(log.count or 1)
    ranked = sorted(alike.values(), key=lambda each: each[1].level != "error")
    # A cause says more than all that followed from it, so it comes just after the first problem.
    ranked[1:] = sorted(ranked[1:], key=lambda each: (each[1].level != "error", not each[0]))
    doubts = [
        f"{_cut(alias, 32)} served {count} such requests, which cannot be told apart. All are shown."
        for alias, count in causes.doubts[:1]
    ]
    shown = ranked[: _LINES - len(doubts)]
    return [*(_line(*each, _LINES_BYTES // max(2, len(shown) + len(doubts))) for each in shown), *doubts]


def _line(alias: str, log: PostedLog, count: int, room: int) -> str:
    """The message gives way before the place that it came from does."""
    said = log.message
    if log.request and log.request.body:
        said = f"{said}: {log.request.body}"
    frame = min(log.stack or [""], key=is_library_frame)
    # A place loses its start, since it ends with the file and the line.
    place = frame and f" at {_cut(printable(frame)[::-1], room // 2 - len(alias[:32]))[::-1]}"
    source = f"{_cut(alias, 32)}: " if alias else ""
    label = source + _cut(f"{log.level} {log.name}", 40) + (f" ({count} times): " if count > 1 else ": ")
    return label + _cut(said, room - len(encode(label + place))) + place


def _cut(text: str, room: int) -> str:
    """One printable line, whose JSON has at most `room` bytes."""
    line = whole = printable(text[:room])
    while (excess := len(encode(line)) - room) > 0 and whole:
        # No character takes more than four bytes.
        whole = whole[: -max(1, excess // 4)]
        line = f"{whole}…"
    return line
