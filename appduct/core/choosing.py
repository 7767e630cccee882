"""Which session is meant when none is named, and how the others are told apart."""

from collections.abc import Collection, Iterable

from appduct.core.session import Session
from appduct.protocol.text import printable

_MOST_NAMED = 50
_LONGEST_ADDRESS = 200


def choosable(connected: Collection[Session], everyone: Iterable[Session]) -> list[Session]:
    """The likeliest. One that only logs, as a server does, is passed over while another is there."""
    present = [session for session in connected if not session.identity.origin.is_passive]
    if offering := [session for session in present if session.offers_anything]:
        return offering
    away = [each for each in everyone if each.socket is None and not each.identity.origin.is_passive]
    just_left = [session for session in away if session.has_just_left]
    return [session for session in just_left if session.offers_anything] or present or just_left or away


def roll_call(sessions: Iterable[Session]) -> str:
    ranked = sorted(sessions, key=lambda session: session.state)
    named = ", ".join(
        f"{session.identity.alias} ({', '.join([session.state, *_whereabouts(session)])})"
        for session in ranked[:_MOST_NAMED]
    )
    return named + (f" and {len(ranked) - _MOST_NAMED} more" if len(ranked) > _MOST_NAMED else "")


def _whereabouts(session: Session) -> list[str]:
    origin, logs, found = session.identity.origin, session.logs.buffer, []
    if slots := logs.matches("navigation", 0):
        # Such a log ends with the page's address.
        found.append(printable(logs.entries[slots[-1]].message.rpartition(" ")[2][:_LONGEST_ADDRESS]))
    if origin.peer:
        found.append(f"on {origin.peer}")
    if origin.pid:
        found.append(f"pid {origin.pid}" + (f" of {origin.user}" if origin.user else ""))
    return found
