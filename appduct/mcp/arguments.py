"""The kinds of argument that the tools take. Each gives its own JSON Schema and checks its own values."""

import json
import re
from collections.abc import Mapping
from typing import Any

from appduct.control.rawjson import encode
from appduct.protocol.errors import AppductError
from appduct.protocol.text import quoted

Arguments = dict[str, Any]

_LARGEST_COUNT = 2**53


class Kind:
    allowed: str

    def __init__(self, schema: dict[str, object], help: str | None, default: object = None) -> None:
        self.default = default
        optional = {"default": default, "description": help}
        self.schema = schema | {key: value for key, value in optional.items() if value is not None}

    def accept(self, value: object) -> object:
        """The value to use, or None when it is not allowed."""
        raise NotImplementedError


class Text(Kind):
    def __init__(self, help: str | None = None, *, may_be_empty: bool = False) -> None:
        super().__init__({"type": "string"}, help)
        self._may_be_empty = may_be_empty
        self.allowed = "a string" if may_be_empty else "a string that is not empty"

    def accept(self, value: object) -> object:
        return value if isinstance(value, str) and (value or self._may_be_empty) else None


class Choice(Kind):
    def __init__(self, *choices: str, help: str | None = None) -> None:
        super().__init__({"type": "string", "enum": list(choices)}, help)
        self._choices = choices
        self.allowed = f"one of {', '.join(choices)}"

    def accept(self, value: object) -> object:
        return value if value in self._choices else None


class Flag(Kind):
    allowed = "true or false"

    def __init__(self, help: str | None = None) -> None:
        super().__init__({"type": "boolean"}, help)

    def accept(self, value: object) -> object:
        if value in ("true", "false"):
            return value == "true"
        return value if isinstance(value, bool) else None


class Integer(Kind):
    def __init__(self, least: int, help: str | None = None, *, default: int | None = None) -> None:
        super().__init__({"type": "integer", "minimum": least}, help, default)
        self._least = least
        self.allowed = f"an integer from {least} to 2^53"

    def accept(self, value: object) -> object:
        # Models often quote a number.
        is_digits = isinstance(value, str) and re.fullmatch("[0-9]{1,16}", value)
        if is_digits or (isinstance(value, float) and value.is_integer()):
            value = int(value)  # type: ignore[call-overload]
        return value if type(value) is int and self._least <= value <= _LARGEST_COUNT else None


class JsonObject(Kind):
    """Gives the object's JSON. One that came as a string of JSON keeps its own digits."""

    allowed = "a JSON object, with no NaN or Infinity in it"

    def __init__(self, help: str) -> None:
        super().__init__({"type": "object"}, help)

    def accept(self, value: object) -> object:
        try:
            if isinstance(value, dict):
                return encode(value)
            if isinstance(value, str):
                # Only the shape matters, so numbers are not converted. `int` refuses NaN and Infinity.
                shape = json.loads(value, parse_int=len, parse_float=len, parse_constant=int)
                return value.strip().encode() if isinstance(shape, dict) else None
        except (ValueError, RecursionError):
            pass
        return None


class Parameters:
    def __init__(self, *required: str, **kinds: Kind) -> None:
        self._required = required
        self._kinds = kinds
        self._defaults = {name: kind.default for name, kind in kinds.items() if kind.default is not None}

    def schema(self) -> dict[str, object]:
        return {
            "type": "object",
            "properties": {name: kind.schema for name, kind in self._kinds.items()},
            **({"required": list(self._required)} if self._required else {}),
            "additionalProperties": False,
        }

    def check(self, given: Mapping[str, object]) -> Arguments:
        """The arguments with their defaults. One error names every fault, so that one retry is enough."""
        checked = self._defaults.copy()
        faults, unknown = [], []
        for name, value in given.items():
            kind = self._kinds.get(name)
            if value is None:
                continue
            if kind is None:
                unknown.append(name)
            elif (accepted := kind.accept(value)) is None:
                faults.append(f"`{name}` must be {kind.allowed}, not {_shown(value)}.")
            else:
                checked[name] = accepted
        for name in self._required:
            if given.get(name) is None:
                faults.append(f"`{name}` is required: {self._kinds[name].allowed}.")
        if unknown:
            names = ", ".join(map(quoted, unknown[:10]))
            faults.append(f"Unknown argument {names}. The arguments are {', '.join(self._kinds)}.")
        if faults:
            raise AppductError("invalid_request", " ".join(faults))
        return checked


def _shown(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 60 else text[:60] + "…"
