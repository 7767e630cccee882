"""Users' JSON stays encoded. These cover what `msgspec.Raw` leaves unchecked."""

import re
import sys
from itertools import accumulate
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Raw

T = TypeVar("T")

# The default of an optional Raw field. It is empty, so it is falsy and unlike any JSON.
ABSENT = Raw()

_HIGH, _LOW = rb"\\u[dD][89abAB][0-9a-fA-F]{2}", rb"\\u[dD][c-fC-F][0-9a-fA-F]{2}"
_LONE_SURROGATE = rb"%b(?!%b)|%b(?<!%b%b)" % (_HIGH, _LOW, _LOW, _HIGH, _LOW)

# Any run of spaces between two tokens begins or ends so.
_SPACE_BY_PUNCTUATION = rb" (?:[\]},:]|(?<=[\[{,:] ))"

_SPARE_LEVELS = 32
_OPEN, _CLOSE = b"[" * _SPARE_LEVELS, b"]" * _SPARE_LEVELS
# Each level takes two bytes, so shorter text leaves that many levels spare anyway.
_SHALLOW_BYTES = 1500
# From 3.12 the decoders go far deeper than a client on 3.11 could follow, so the levels are counted.
_MOST_LEVELS = 900 if sys.version_info >= (3, 12) else None

_AS_SQUARE = bytes.maketrans(b"{}", b"[]")
_AS_STEPS = bytes.maketrans(b"[]", b"\x01\xff")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_QUICK_PASSES = 8


class NotJson(ValueError):
    """The text is not JSON, or is nested too deeply to be read."""


class Reader(Generic[T]):
    """Decodes text from a peer. Raises UnicodeDecodeError, NotJson or `msgspec.ValidationError`.

    A ValidationError does not prove that the rest of the text is JSON.
    """

    def __init__(self, shape: Any) -> None:
        self._decode = msgspec.json.Decoder(shape).decode
        # Python's JSON decoders stop at the recursion limit. Long text is decoded inside extra
        # brackets, so that what passes here still fits when a client reads it inside a reply.
        for _ in range(_SPARE_LEVELS):
            shape = tuple[shape]
        self._decode_wrapped = msgspec.json.Decoder(shape).decode

    def read(self, text: bytes) -> T:
        if not text.isascii():
            text.decode()
        try:
            if len(text) < _SHALLOW_BYTES:
                value = self._decode(text)
            else:
                value = self._decode_wrapped(b"".join((_OPEN, text, _CLOSE)))
                for _ in range(_SPARE_LEVELS):
                    (value,) = value
                if _MOST_LEVELS and is_deeper(text, _MOST_LEVELS):
                    raise RecursionError
        except msgspec.ValidationError as error:
            raise msgspec.ValidationError(re.sub(r"\$(\[0\])+", "$", str(error))) from None
        except RecursionError:
            raise NotJson("JSON is nested too deeply") from None
        except msgspec.DecodeError as error:
            mended = replace_lone_surrogates(text)
            if mended == text:
                raise NotJson(str(error).partition(" (byte")[0]) from None
            return self.read(mended)
        return value  # type: ignore[no-any-return]


def is_deeper(text: bytes, levels: int) -> bool:
    """Strips valid JSON down to its brackets with bytes methods, since a loop in Python would be slow."""
    if len(text) <= 2 * levels or text.count(b"[") + text.count(b"{") <= levels:
        return False
    if b"\\" in text:
        text = text.replace(rb"\\", b"").replace(rb"\"", b"")
    marks = text.translate(_AS_SQUARE, _NOT_STRUCTURE)
    brackets = marks.translate(None, b'"')
    if 2 * marks.count(b'""') != len(marks) - len(brackets):  # Some string holds a bracket.
        brackets = b"".join(marks.split(b'"')[::2])
    # Each pass takes off the innermost level, and most JSON soon has too few brackets left.
    for _ in range(min(_QUICK_PASSES, levels)):
        if len(brackets) <= 2 * levels:
            return False
        brackets, levels = brackets.replace(b"[]", b""), levels - 1
    return max(accumulate(memoryview(brackets.translate(_AS_STEPS)).cast("b")), default=0) > levels


def replace_lone_surrogates(text: bytes) -> bytes:
    """JavaScript writes half an emoji as an escape, which no UTF-8 text can hold."""
    # Escaped backslashes wait as a byte that UTF-8 never has, so that each one left begins an escape.
    masked = text.replace(rb"\\", b"\xff")
    return re.sub(_LONE_SURROGATE, "\ufffd".encode(), masked).replace(b"\xff", rb"\\")


def compact(text: bytes | Raw) -> bytes:
    return msgspec.json.format(text, indent=-1)


def as_compact(text: bytes) -> bytes:
    """`compact`, for text that most likely is so already."""
    return (
        compact(text)
        if 9 in text or 10 in text or 13 in text or re.search(_SPACE_BY_PUNCTUATION, text)
        else text
    )


def start_as_string(compact_text: bytes, most_bytes: int) -> Raw:
    """The start of a longer JSON text, as a JSON string. It takes half the time of decoding and encoding."""
    end = most_bytes
    while compact_text[end] >> 6 == 0b10:  # The middle of a character.
        end -= 1
    # Compact JSON holds no control character, so only these two need an escape.
    return Raw(b'"%b"' % compact_text[:end].replace(b"\\", b"\\\\").replace(b'"', b'\\"'))


def one_line(text: bytes) -> bytes:
    """The JSON with no line break in it. Most has none, and then need not be compacted."""
    return compact(text) if 10 in text or 13 in text else text


def json_line(value: object) -> bytes:
    return one_line(msgspec.json.encode(value)) + b"\n"


def is_object(raw: Raw) -> bool:
    return memoryview(raw)[0] == ord("{")


def explain(error: msgspec.ValidationError) -> str:
    """msgspec's message, with the field that it concerns put first."""
    cause, found, path = str(error).rpartition(" - at `$")
    if not found:
        return path
    return f"`{path.removeprefix('.')}: {cause}" if path != "`" else cause
