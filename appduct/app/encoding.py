"""Python values to JSON text that the daemon will take."""

import json
import re

import msgspec

from appduct.protocol.frames import Frame
from appduct.protocol.jsontext import NotJson, Reader
from appduct.protocol.limits import MAX_FRAME_BYTES, MAX_TEXT_LENGTH

_SAFE_LEVELS = 500
_SPARE_LEVELS = 100
# A MessagePack double with every bit of its exponent set. Other data may look the same, but seldom.
_NOT_FINITE = re.compile(rb"\xcb[\x7f\xff][\xf0-\xff]")
_read_any = Reader[msgspec.Raw](msgspec.Raw).read


class TooBig(ValueError):
    """A frame past the protocol's limit."""


def encode(value: object) -> bytes:
    """Raises NotJson."""
    try:
        text = msgspec.json.encode(value)
        if value is not None and b"null" in text and _may_hold_nan(value):
            # msgspec writes NaN and the infinities as null, where the standard encoder refuses.
            json.dumps(msgspec.to_builtins(value, str_keys=True), allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise NotJson(str(error)) from error
    if len(text) > 2 * _SAFE_LEVELS and text.count(b"[") + text.count(b"{") > _SAFE_LEVELS:
        # Nesting that the daemon cannot read would end the session, so try its reader, with a margin.
        _read_any(b"[" * _SPARE_LEVELS + text + b"]" * _SPARE_LEVELS)
    return text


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


def cut_text(text: str, longest: int = MAX_TEXT_LENGTH) -> str:
    """The longest start of `text` within that many UTF-16 units, with `?` for a lone surrogate."""
    units = text[:longest].encode("utf-16-le", "replace")[: 2 * longest]
    return units.decode("utf-16-le", "ignore")
