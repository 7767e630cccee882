"""How far a reader has read, and the text in which it carries that."""

import base64
import zlib
from typing import Annotated, get_args

import msgspec
from msgspec import Meta, Struct, field

from appduct.core.session import Session
from appduct.core.stored import Count
from appduct.protocol.contract import StreamName
from appduct.protocol.errors import AppductError
from appduct.protocol.link import base64url

STREAMS: tuple[StreamName, ...] = get_args(StreamName)
_CHECK_BYTES = 4


class Place(Struct, array_like=True, omit_defaults=True, gc=False):
    """In one session."""

    serial: Count
    # Names the session in a gap, should nothing else be left of it.
    alias: str
    # Relaunches up to this run have been told.
    run: Count
    # One for each of STREAMS.
    seqs: Annotated[list[Count], Meta(min_length=len(STREAMS), max_length=len(STREAMS))]
    # The position of the last interruption that was told.
    interruption: tuple[int, int, int] = (0, 0, 0)
    # The calls behind it that had not ended.
    running: list[Count] = field(default_factory=list)


class Cursor(Struct, array_like=True, gc=False):
    # A hash of the app whose session is read, or None when every session is.
    app: int | None
    # Of the sessions up to this serial, those with no place have been read to their end.
    horizon: Count
    places: list[Place]


def start_of(session: Session) -> Place:
    seqs = [session.streams[name].start for name in STREAMS]
    return Place(session.serial, session.identity.alias, run=0 if session.earlier else 1, seqs=seqs)


def app_hash(session: Session) -> int:
    return zlib.crc32(session.identity.origin.app.encode())


def write_cursor(cursor: Cursor, store_id: int) -> str:
    packed = msgspec.msgpack.encode(cursor)
    return base64url(packed + _check(packed, store_id))


def read_cursor(text: str, store_id: int) -> Cursor:
    try:
        decoded = base64.urlsafe_b64decode(text + "==")
        packed, check = decoded[:-_CHECK_BYTES], decoded[-_CHECK_BYTES:]
        if check == _check(packed, store_id):
            return msgspec.msgpack.decode(packed, type=Cursor)
    except (ValueError, msgspec.DecodeError):
        pass
    raise bad_cursor("is not one that this daemon's timeline gave")


def bad_cursor(why: str) -> AppductError:
    return AppductError("invalid_request", f"The cursor {why}. Read with no cursor to start again.")


def _check(packed: bytes, store_id: int) -> bytes:
    return zlib.crc32(packed, store_id).to_bytes(_CHECK_BYTES)
