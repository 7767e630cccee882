"""retained-events: the one place where payloads touch the disk, from a clean stop to the next start.

After a line that names the format come the sessions, each as a length, a CRC-32 and MessagePack.
"""

import os
import struct
import zlib
from collections.abc import Iterable, Iterator, Mapping

import msgspec
from msgspec import Struct

from appduct.core.pages import served
from appduct.core.session import Session
from appduct.protocol.contract import AppEvent
from appduct.protocol.frames import PostedEvent
from appduct.system import open_private

_HEADER = b"appduct retained events, format 1\n"
_PREFIX = struct.Struct(">QI")


class SessionEvents(Struct, array_like=True):
    session_id: str
    latest_seq: int
    # Each event's name, and the event as it is served.
    events: list[tuple[str, bytes]]


def write_retained(path: str, sessions: Iterable[Session]) -> None:
    with_events = [session for session in sessions if session.events.buffer.size]
    if not with_events:
        return
    with open(path, "wb", opener=open_private) as file:
        file.write(_HEADER)
        for session in with_events:
            events = [
                served(session.identity, session.events.buffer.at(slot), None)
                for slot in session.events.buffer.matches("*", 0)
            ]
            encoded = [(event.data.name, msgspec.json.encode(event)) for event in events]
            retained = SessionEvents(session.identity.id, session.events.latest, encoded)
            body = msgspec.msgpack.encode(retained)
            file.write(_PREFIX.pack(len(body), zlib.crc32(body)))
            file.write(body)


def restore_retained(path: str, sessions: Mapping[str, Session]) -> None:
    """Raises OSError, or ValueError on reaching damage."""
    for saved in _read(path):
        session = sessions.get(saved.session_id)
        if session and session.events.latest == saved.latest_seq:
            for _, encoded in saved.events:
                event = msgspec.json.decode(encoded, type=AppEvent)
                data = event.data
                posted = PostedEvent(data.name, data.ts, data.payload, data.payload_error or msgspec.UNSET)
                session.events.buffer.extend(event.seq, event.ts, [posted], [len(encoded)])


def _read(path: str) -> Iterator[SessionEvents]:
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        if file.read(len(_HEADER)) != _HEADER:
            raise ValueError("its first line is wrong")
        while prefix := file.read(_PREFIX.size):
            length, checksum = _PREFIX.unpack(prefix.ljust(_PREFIX.size, b"\xff"))
            body = file.read(min(length, size))
            if not body or zlib.crc32(body) != checksum:
                raise ValueError("a checksum is wrong")
            yield msgspec.msgpack.decode(body, type=SessionEvents)
