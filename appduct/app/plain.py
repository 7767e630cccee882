"""The program's objects as plain containers, since msgspec drops a field whose value is on the class."""

import copy
import dataclasses
import enum
import marshal
from typing import Any

import attrs
import msgspec

_SCALARS = frozenset({str, int, float, bool, type(None)})


def is_plain(value: Any) -> bool:
    """Whether `value` is built-in types only. marshal takes no others, and is far quicker than a loop."""
    try:
        marshal.dumps(value)
    except ValueError:
        return False
    return True


def is_private(owner: type, field: str) -> bool:
    """In attrs, and only there, a leading underscore marks a field as private."""
    return field.startswith("_") and attrs.has(owner)


def to_plain(value: Any) -> Any:
    """Makes dataclass and attrs instances dicts, at any depth. Raises RecursionError for a cycle."""
    if isinstance(value, enum.Enum):
        return to_plain(value.value)
    is_array = isinstance(value, (list, tuple, set, frozenset))
    members: dict[Any, Any] | None = dict(enumerate(value)) if is_array else _members(value)
    if members is None:
        return value
    for key, member in members.items():
        if type(member) not in _SCALARS:
            members[key] = to_plain(member)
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
    elif attrs.has(kind):
        names = [field.name for field in attrs.fields(kind) if not is_private(kind, field.name)]
    else:
        return None
    return {
        name: member for name in names if (member := getattr(value, name, msgspec.UNSET)) is not msgspec.UNSET
    }
