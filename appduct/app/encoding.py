"""Python values to JSON text that the daemon will take."""

import copy
import dataclasses
import enum
import functools
import json
import marshal
import re
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

import msgspec

from appduct.protocol.frames import Frame, PostedEvent
from appduct.protocol.jsontext import NotJson, is_deeper
from appduct.protocol.limits import MAX_FRAME_BYTES, MAX_TEXT_LENGTH

# Leaves room for a batch's other fields, with the longest session id fully escaped.
MAX_EVENT_BYTES = MAX_FRAME_BYTES - 1024

# Well within what a daemon reads. Deeper JSON could end the session.
_MAX_LEVELS = 500
# A MessagePack double with every bit of its exponent set. Other data can match too, so it is only a hint.
_NOT_FINITE = re.compile(rb"\xcb[\x7f\xff][\xf0-\xff]")
_SCALARS = frozenset({str, int, float, bool, type(None)})


class TooBig(ValueError):
    """A frame or an event past the protocol's limit."""


def encode(value: object, as_sent: Callable[[Any], Any] | None = None) -> bytes:
    """Raises NotJson."""
    try:
        if as_sent:
            value = as_sent(value)
        if not _is_builtin(value):
            value = _objects_to_dicts(value)
        text = msgspec.json.encode(value)
        if value is not None and b"null" in text and _may_hold_nan(value):
            # msgspec writes NaN and the infinities as null, where the standard encoder refuses.
            json.dumps(msgspec.to_builtins(value, str_keys=True), allow_nan=False)
    except Exception as error:  # Reading an attribute runs the program's code, which may raise anything.
        raise NotJson(text_of(error)) from error
    if is_deeper(text, _MAX_LEVELS):
        raise NotJson(f"it is nested over {_MAX_LEVELS} levels deep")
    return text


def _is_builtin(value: Any) -> bool:
    """Whether `value` holds built-in types only. marshal refuses others, far faster than a loop could."""
    try:
        marshal.dumps(value)
    except ValueError:
        return False
    return True


def is_attrs_class(kind: object) -> bool:
    """By the attribute that attrs documents for this, so that a program without attrs never loads it."""
    return isinstance(kind, type) and hasattr(kind, "__attrs_attrs__")


def is_private_field(owner: type, field: str) -> bool:
    """In attrs, and only there, a leading underscore marks a field as private."""
    return field.startswith("_") and is_attrs_class(owner)


def comes_from(kind: type, package: str) -> bool:
    """Whether the class, or a base of it, is of a package whose name starts so."""
    return any(str(base.__module__).startswith(package) for base in kind.__mro__)


@functools.lru_cache(maxsize=1024)
def _is_written_by_pydantic(kind: type) -> bool:
    return hasattr(kind, "__pydantic_serializer__") or comes_from(kind, "pydantic")


@functools.lru_cache(maxsize=1024)
def _is_djangos(kind: type, name: str) -> bool:
    return any(base.__name__ == name and base.__module__.startswith("django.") for base in kind.__mro__)


def _objects_to_dicts(value: Any) -> Any:
    """Turns objects into what msgspec writes, at any depth. Raises RecursionError for a cycle.

    It can encode dataclass and attrs instances, but leaves out a field whose value is stored on the class.
    """
    if isinstance(value, enum.Enum):
        return _objects_to_dicts(value.value)
    if isinstance(value, PurePath | str) or _is_djangos(value.__class__, "Promise"):
        # The second step is for a subclass that stays itself, as Django's SafeString does.
        return str.__str__(str(value))
    if _is_djangos(value.__class__, "QuerySet"):
        value = list(value)
    if _is_written_by_pydantic(value.__class__):
        from pydantic_core import to_jsonable_python

        return to_jsonable_python(value, by_alias=True)
    is_array = isinstance(value, (list, tuple, set, frozenset))
    members: dict[Any, Any] | None = dict(enumerate(value)) if is_array else _members(value)
    if members is None:
        return value
    for key, member in members.items():
        if type(member) not in _SCALARS:
            members[key] = _objects_to_dicts(member)
    if isinstance(value, msgspec.Struct):
        # It stays a Struct, for its tag and its renamed fields. Copying runs no __post_init__.
        value = copy.copy(value)
        for name, member in members.items():
            msgspec.structs.force_setattr(value, name, member)
        return value
    return list(members.values()) if is_array else members


def _members(value: Any) -> dict[Any, Any] | None:
    kind = value.__class__
    if isinstance(value, dict):
        return dict(value.items())
    if isinstance(value, msgspec.Struct):
        return msgspec.structs.asdict(value)
    if dataclasses.is_dataclass(kind):
        names = [field.name for field in dataclasses.fields(kind)]
    elif is_attrs_class(kind):
        names = [field.name for field in kind.__attrs_attrs__ if not is_private_field(kind, field.name)]
    else:
        return None
    return {
        name: member for name in names if (member := getattr(value, name, msgspec.UNSET)) is not msgspec.UNSET
    }


def _may_hold_nan(value: object) -> bool:
    """A quick first check. MessagePack writes each float's bits, ten times faster than `json` runs."""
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


def encode_event(name: str, ts: int, payload: bytes) -> bytes:
    """An entry of a batch, with no payload if `payload` is empty. Raises TooBig."""
    text = msgspec.json.encode(
        PostedEvent(name, ts, msgspec.Raw(payload)) if payload else PostedEvent(name, ts)
    )
    if len(text) > MAX_EVENT_BYTES:
        raise TooBig(f"the event would be {len(text):,} bytes, and the limit is {MAX_EVENT_BYTES:,}")
    return text


def text_of(value: object) -> str:
    """`str(value)`, or the name of its type if that is empty or raises."""
    try:
        return str(value) or type(value).__name__
    except Exception:
        return type(value).__name__


def cut_text(text: str, longest: int = MAX_TEXT_LENGTH) -> str:
    """The longest start of `text` within that many UTF-16 units, with `?` for a lone surrogate."""
    if type(text) is str and text.isascii():
        return text[:longest]
    units = text[:longest].encode("utf-16-le", "replace")[: 2 * longest]
    return units.decode("utf-16-le", "ignore")
