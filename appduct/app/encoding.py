"""Python values to JSON text that the daemon will take."""

import json
import re

import msgspec

from appduct.app.plain import is_plain, to_plain
from appduct.protocol.frames import Frame
from appduct.protocol.jsontext import NotJson
from appduct.protocol.limits import MAX_FRAME_BYTES, MAX_TEXT_LENGTH

# Deeper JSON could end the session: what a daemon can read depends on its version of Python.
_MAX_LEVELS = 500
_AS_SQUARE = bytes.maketrans(b"{}", b"[]")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
# A MessagePack double with every bit of its exponent set. Other data may look the same, but seldom.
_NOT_FINITE = re.compile(rb"\xcb[\x7f\xff][\xf0-\xff]")


class TooBig(ValueError):
    """A frame past the protocol's limit."""


def encode(value: object) -> bytes:
    """Raises NotJson."""
    try:
        if not is_plain(value):
            value = to_plain(value)
        text = msgspec.json.encode(value)
        if value is not None and b"null" in text and _may_hold_nan(value):
            # msgspec writes NaN and the infinities as null, where the standard encoder refuses.
            json.dumps(msgspec.to_builtins(value, str_keys=True), allow_nan=False)
    except Exception as error:  # Reading an attribute runs the program's code, which may raise anything.
        raise NotJson(text_of(error)) from error
    if len(text) > 2 * _MAX_LEVELS and _is_too_deep(text):
        raise NotJson(f"it is nested over {_MAX_LEVELS} levels deep")
    return text


def _is_too_deep(text: bytes) -> bool:
    if b"\\" in text:
        text = text.replace(rb"\\", b"").replace(rb"\"", b"")
    marks = text.translate(_AS_SQUARE, _NOT_STRUCTURE)
    brackets = marks.translate(None, b'"')
    if len(brackets) <= 2 * _MAX_LEVELS:
        return False
    if 2 * marks.count(b'""') != len(marks) - len(brackets):  # Some string holds a bracket.
        brackets = b"".join(marks.split(b'"')[::2])
    # Each pass takes off the innermost level, until too few brackets are left to pass the limit.
    for levels_left in range(_MAX_LEVELS, -1, -1):
        if len(brackets) <= 2 * levels_left:
            return False
        brackets = brackets.replace(b"[]", b"")
    return True


def _may_hold_nan(value: object) -> bool:
    """MessagePack keeps each float's bits, and takes a tenth of the standard encoder's time to write."""
    try:
        return bool(_NOT_FINITE.search(msgspec.msgpack.encode(value)))
    except OverflowError:  # An integer of over 64 bits.
        return True


def encode_frame(frame: Frame) -> bytes:
    """Raises TooBig."""
    text = msgspec.json.encode(frame)
    if len(text) > MAX_FRAME_BYTES:
        raise TooBig(f"its frame would be {len(text):,} bytes, and the limit is {MAX_FRAME_BYTES:,}")
    return text


def text_of(value: object) -> str:
    """`str(value)`, or the name of its type if that is empty or raises."""
    try:
        return str(value) or type(value).__name__
    except Exception:
        return type(value).__name__


def cut_text(text: str, longest: int = MAX_TEXT_LENGTH) -> str:
    """The longest start of `text` within that many UTF-16 units, with `?` for a lone surrogate."""
    units = text[:longest].encode("utf-16-le", "replace")[: 2 * longest]
    return units.decode("utf-16-le", "ignore")
