"""Which sessions a read covers: every one, or one with the expired sessions whose history it took on."""

from msgspec import UNSET

from appduct.core.phases import Phase
from appduct.core.session import Session
from appduct.core.sessions import Sessions
from appduct.core.timeline.cursor import STREAMS, Cursor, Place, app_hash, bad_cursor, read_cursor, start_of
from appduct.protocol.contract import ReadTimeline, StreamName
from appduct.protocol.errors import AppductError


def opening_cursor(sessions: Sessions, query: ReadTimeline) -> Cursor:
    if query.cursor is not UNSET:
        return _resumed(sessions, read_cursor(query.cursor, sessions.store_id), query.selector or None)
    if query.selector is UNSET:
        covered, cursor = list(sessions.by_serial.values()), Cursor(None, sessions.latest_serial, [])
    else:
        session = _selected(sessions, query.selector)
        if session is None:
            raise sessions.unknown(query.selector)
        covered, cursor = session.lineage(), Cursor(app_hash(session), session.serial, [])
        if query.since is not UNSET:
            (name,) = (name for name in STREAMS if name in (query.kinds or ()))
            return Cursor(cursor.app, cursor.horizon, [_place_after(session, name, query.since)])
        if query.skip_expired and session.has_ended:
            raise sessions.unknown(query.selector)
    for each in covered:
        if each.phase is not Phase.ENDED and not (query.skip_expired and each.has_ended):
            cursor.places.append(place := start_of(each))
            if query.skip_expired:
                place.run = 1
    return cursor


def widen(sessions: Sessions, cursor: Cursor) -> bool:
    """Adds the sessions that have begun since. False when some of them are gone already."""
    if cursor.app is not None:
        session = followed(sessions, cursor)
        while session and (session := session.heir):
            cursor.horizon = session.serial
            cursor.places.append(start_of(session))
        return True
    expected = sessions.latest_serial - cursor.horizon
    new = [each for each in sessions.by_serial.values() if each.serial > cursor.horizon] if expected else []
    cursor.horizon = sessions.latest_serial
    cursor.places += map(start_of, new)
    return len(new) == expected


def followed(sessions: Sessions, cursor: Cursor) -> Session | None:
    return None if cursor.app is None else sessions.by_serial.get(cursor.horizon)


def _selected(sessions: Sessions, selector: str) -> Session | None:
    session = sessions.find(selector) or sessions.ended.find(selector)
    while session and session.heir:
        session = session.heir
    return session


def _resumed(sessions: Sessions, cursor: Cursor, selector: str | None) -> Cursor:
    for place in cursor.places:
        if session := sessions.by_serial.get(place.serial):
            limits = (session.streams[name].highest for name in STREAMS)
            if any(seq > limit for seq, limit in zip(place.seqs, limits, strict=True)):
                raise bad_cursor(f"is ahead of {session.identity.alias}, as after a backup is restored")
    if cursor.horizon > sessions.latest_serial:
        raise bad_cursor("is ahead of this daemon, as after a backup is restored")
    selected = _selected(sessions, selector) if selector else None
    if cursor.app is None:
        return _narrowed(sessions, cursor, selector, selected) if selector else cursor
    widen(sessions, cursor)
    session = followed(sessions, cursor)
    if session is None:
        return _after_a_lost_session(sessions, cursor, selected)
    if selected and selected is not session:
        raise bad_cursor(f"is from another session than {selected.identity.alias}")
    if selector and not selected and selector not in (session.identity.id, session.identity.alias):
        raise sessions.unknown(selector)
    return cursor


def _narrowed(sessions: Sessions, cursor: Cursor, selector: str, selected: Session | None) -> Cursor:
    if selected is None:
        raise sessions.unknown(selector)
    widen(sessions, cursor)
    serials = {session.serial for session in selected.lineage()}
    places = [place for place in cursor.places if place.serial in serials]
    return Cursor(app_hash(selected), selected.serial, places)


def _after_a_lost_session(sessions: Sessions, cursor: Cursor, selected: Session | None) -> Cursor:
    """Nothing is left of the cursor's session, as after a restart. It goes on with the app's next one."""
    if not cursor.places:
        raise AppductError("unknown_session", "The cursor's session has ended: it was revoked or it expired.")
    successor = selected or _selected(sessions, cursor.places[-1].alias)
    if successor and app_hash(successor) == cursor.app and successor.serial > cursor.horizon:
        cursor.horizon = successor.serial
        cursor.places += map(start_of, successor.lineage())
    elif selected:
        raise bad_cursor(f"is from another session than {selected.identity.alias}")
    return cursor


def _place_after(session: Session, name: StreamName, since: int) -> Place:
    place, stream = start_of(session), session.streams[name]
    session.check_cursor(stream, since)
    place.seqs[STREAMS.index(name)] = max(since, stream.start)
    place.run = max(1, stream.run_at(since))
    place.interruption = place.run, since if name == "event" else 0, -1
    return place
