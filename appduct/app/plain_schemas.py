"""Knows most JSON Schemas to be valid at a glance. Checking one against the metaschema takes 1 ms."""

import re
from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Meta, UnsetType

_Type = Literal["array", "boolean", "integer", "null", "number", "object", "string"]
_Count = Annotated[int, Meta(ge=0)] | UnsetType
_Number = int | float | UnsetType
_Text = str | UnsetType
_Flag = bool | UnsetType
_NOT_EMPTY = Meta(min_length=1)


class _Plain(msgspec.Struct, rename="camel", forbid_unknown_fields=True):
    """The usual keywords of draft 2020-12. It has no `$ref`, which must also be followed."""

    dialect: Literal["https://json-schema.org/draft/2020-12/schema"] | UnsetType = msgspec.field(
        name="$schema", default=UNSET
    )
    type: _Type | Annotated[list[_Type], _NOT_EMPTY] | UnsetType = UNSET
    title: _Text = UNSET
    description: _Text = UNSET
    default: Any = UNSET
    const: Any = UNSET
    enum: list[Any] | UnsetType = UNSET
    examples: list[Any] | UnsetType = UNSET
    format: _Text = UNSET
    pattern: _Text = UNSET
    min_length: _Count = UNSET
    max_length: _Count = UNSET
    minimum: _Number = UNSET
    maximum: _Number = UNSET
    exclusive_minimum: _Number = UNSET
    exclusive_maximum: _Number = UNSET
    items: "_Plain | bool | UnsetType" = UNSET
    min_items: _Count = UNSET
    max_items: _Count = UNSET
    unique_items: _Flag = UNSET
    properties: "dict[str, _Plain | bool] | UnsetType" = UNSET
    additional_properties: "_Plain | bool | UnsetType" = UNSET
    required: list[str] | UnsetType = UNSET
    all_of: "Annotated[list[_Plain | bool], _NOT_EMPTY] | UnsetType" = UNSET
    any_of: "Annotated[list[_Plain | bool], _NOT_EMPTY] | UnsetType" = UNSET
    one_of: "Annotated[list[_Plain | bool], _NOT_EMPTY] | UnsetType" = UNSET

    def __post_init__(self) -> None:
        for names in self.type, self.required:
            if isinstance(names, list) and len(set(names)) < len(names):
                raise ValueError("a name is there twice")
        if self.pattern:
            re.compile(self.pattern)


def is_plain_and_valid(schema: dict[str, Any]) -> bool:
    """When it is not, the schema may still be valid: only the full check can tell, and say why."""
    try:
        msgspec.convert(schema, _Plain)
    except (msgspec.ValidationError, re.error, RecursionError, OverflowError):
        return False
    return True
