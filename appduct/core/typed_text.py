"""Keeps what `act` types out of the timeline, until the app says that it went into no password field."""

from collections.abc import Container

import msgspec
from msgspec import Raw

from appduct.core.redaction import REDACTED
from appduct.core.registry import Tool

# Deeper values cost no more for it, and no step's text lies that deep.
_LONGEST_POINTER = 64
# Fractions keep the digits that the caller wrote.
_decode = msgspec.json.Decoder(float_hook=Raw).decode


def args_to_keep(name: str, args: Raw, tool: Tool | None, shown: Container[str] = ()) -> Raw:
    """`shown` holds JSON pointers. A tool that is not registered may be ours, so it counts as ours."""
    if name != "act" or (tool and not tool.descriptor.builtin):
        return args
    try:
        return Raw(msgspec.json.encode(_hidden(_decode(args), "", shown)))
    except (msgspec.ValidationError, RecursionError):
        return Raw(msgspec.json.encode({"steps": REDACTED}))


def _hidden(value: object, pointer: str, shown: Container[str]) -> object:
    """It looks at every level, since a call that the app will refuse for its shape holds the password too."""
    pointer = pointer[:_LONGEST_POINTER]
    if isinstance(value, list):
        return [_hidden(item, f"{pointer}/{index}", shown) for index, item in enumerate(value)]
    if isinstance(value, dict):
        return {
            key: REDACTED
            if (key == "text" or (key == "value" and "fill" in value)) and f"{pointer}/{key}" not in shown
            else _hidden(member, f"{pointer}/{key}", shown)
            for key, member in value.items()
        }
    # Models sometimes put the steps, or one of them, in a string.
    return REDACTED if isinstance(value, str) and "/steps" in (pointer, pointer.rpartition("/")[0]) else value
