"""The tools' arguments: their JSON Schemas, and the checking of a call's values against them."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from mcp.server import ServerRequestContext
from mcp.types import CallToolRequestParams
from msgspec.inspect import BoolType, FrozenSetType, IntType, LiteralType, RawType, StrType, Type

from appduct.control.arguments import allowed_range, rule_of, tool_args, whole_number
from appduct.control.retrying import OnProgress
from appduct.protocol.contract import Params
from appduct.protocol.errors import AppductError
from appduct.protocol.text import quoted

# By their Python names, as the contract's Structs take them.
Arguments = dict[str, Any]


class Request:
    """One call of one of the server's tools."""

    __slots__ = ("arguments", "context", "on_progress", "params")

    def __init__(self, context: ServerRequestContext[Any], params: CallToolRequestParams) -> None:
        self.context, self.params = context, params
        self.arguments: Arguments = {}
        self.on_progress: OnProgress | None = None


class Argument(NamedTuple):
    """With no `rule`, it is the request's param of the same name."""

    help: str | None = None
    default: object = None
    rule: Type | None = None


class Parameters:
    def __init__(self, shape: type[Params], *required: str, **arguments: Argument) -> None:
        self._required = list(map(_camel_case, required))
        self._arguments = {_camel_case(field): argument for field, argument in arguments.items()}
        self._rules = {
            _camel_case(field): (field, argument.rule or rule_of(shape, field))
            for field, argument in arguments.items()
        }
        self._defaults = {
            field: each.default for field, each in arguments.items() if each.default is not None
        }

    def schema(self) -> dict[str, object]:
        properties = {}
        for name, argument in self._arguments.items():
            optional = {"default": argument.default, "description": argument.help}
            schema, _ = _describe(self._rules[name][1])
            properties[name] = schema | {key: value for key, value in optional.items() if value is not None}
        required = {"required": self._required} if self._required else {}
        return {"type": "object", "properties": properties, **required, "additionalProperties": False}

    def check(self, given: Mapping[str, object]) -> Arguments:
        """The arguments with their defaults. One error names every fault, so that one retry is enough."""
        checked = self._defaults.copy()
        faults, unknown = [], []
        for name, value in given.items():
            if value is None:
                continue
            if name not in self._rules:
                unknown.append(name)
                continue
            field, rule = self._rules[name]
            checked[field] = _accept(rule, value)
            if checked[field] is None:
                faults.append(f"`{name}` must be {_describe(rule)[1]}, not {_shown(value)}.")
        for name in self._required:
            if given.get(name) is None:
                faults.append(f"`{name}` is required: {_describe(self._rules[name][1])[1]}.")
        if unknown:
            names = ", ".join(map(quoted, unknown[:10]))
            faults.append(f"Unknown argument {names}. The arguments are {', '.join(self._rules)}.")
        if faults:
            raise AppductError("invalid_request", " ".join(faults))
        return checked


def _describe(rule: Type) -> tuple[dict[str, object], str]:
    """What the rule allows, as a schema and in words."""
    match rule:
        case IntType():
            return {"type": "integer", "minimum": rule.ge}, allowed_range(rule)
        case StrType():
            return {"type": "string"}, "a string that is not empty" if rule.min_length else "a string"
        case LiteralType():
            return {"type": "string", "enum": list(rule.values)}, f"one of {', '.join(map(str, rule.values))}"
        case BoolType():
            return {"type": "boolean"}, "true or false"
        case FrozenSetType():
            items, words = _describe(rule.item_type)
            return {"type": "array", "items": items}, f"a list in which each is {words}"
    assert isinstance(rule, RawType)
    # Some hosts read an object with no properties as one that may have none.
    return {"type": "object", "additionalProperties": True}, "a JSON object, with no NaN or Infinity in it"


def _accept(rule: Type, value: object) -> object:
    """The value to use, or None when it is not allowed. Models often quote a number, a flag or an object."""
    match rule, value:
        case IntType(), _:
            return whole_number(rule, value)
        case StrType(), str() if len(value) >= (rule.min_length or 0):
            return value
        case LiteralType(), str() if value in rule.values:
            return value
        case BoolType(), True | False | "true" | "false":
            return value in (True, "true")
        case FrozenSetType(), str() | [_, *_]:
            items = frozenset(
                _accept(rule.item_type, each) for each in (value if isinstance(value, list) else [value])
            )
            return None if None in items else items
        case RawType(), dict() | str():
            with suppress(ValueError):
                return tool_args(value)
    return None


def _camel_case(field: str) -> str:
    return re.sub("_(.)", lambda found: found[1].upper(), field)


def _shown(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 60 else text[:60] + "…"
