"""Copies of the program's types that have the same fields and none of the code.

A result or a payload is checked by decoding its JSON. Decoding into the program's own class would run
its `__post_init__`, validators and default factories a second time.
"""

import collections
import datetime
import decimal
import typing
import uuid
from types import GenericAlias
from typing import Annotated, Any

import msgspec
from msgspec import inspect as info

from appduct.app.encoding import is_private_field

_CONSTRAINTS = ("gt", "ge", "lt", "le", "multiple_of", "pattern", "min_length", "max_length", "tz")
_Record = info.DataclassType | info.StructType | info.TypedDictType | info.NamedTupleType
_TYPES: dict[type, Any] = {
    type(info.type_info(kind)): kind
    for kind in (
        *(Any, None, bool, int, float, str, bytes, bytearray, memoryview, msgspec.Raw),
        *(datetime.datetime, datetime.date, datetime.time, datetime.timedelta, uuid.UUID, decimal.Decimal),
        *(list, set, frozenset),
    )
}


def data_only_copy(python_type: Any) -> Any:
    copies: dict[Any, Any] = {}

    def copy_of(node: info.Type) -> Any:
        limits = {name: limit for name in _CONSTRAINTS if (limit := getattr(node, name, None)) is not None}
        return Annotated[unconstrained(node), msgspec.Meta(**limits)] if limits else unconstrained(node)

    def unconstrained(node: Any) -> Any:
        match node:
            case info.Metadata():
                return Annotated[copy_of(node.type), msgspec.Meta(extra_json_schema=node.extra_json_schema)]
            case info.UnionType():
                return typing.Union[tuple(map(copy_of, node.types))]  # noqa: UP007
            case info.LiteralType():
                return typing.Literal[node.values]
            case info.EnumType() | info.CustomType():
                return node.cls
            case info.VarTupleType():
                return GenericAlias(tuple, (copy_of(node.item_type), ...))
            case info.TupleType():
                return GenericAlias(tuple, tuple(map(copy_of, node.item_types)))
            case info.CollectionType():
                return _TYPES[type(node)][copy_of(node.item_type)]
            case _ if hasattr(node, "key_type"):  # A dict, or in newer versions of msgspec a frozendict.
                return GenericAlias(dict, (copy_of(node.key_type), copy_of(node.value_type)))
            case _ if isinstance(node, _Record):
                return copies.get(node.cls) or record(node)
        if type(node) not in _TYPES:
            raise TypeError(f"JSON cannot hold a {type(node).__name__}")
        return _TYPES[type(node)]

    def record(node: _Record) -> Any:
        original = typing.get_origin(node.cls) or node.cls
        fields = [field for field in node.fields if not is_private_field(original, field.name)]
        copy = copies[node.cls] = _untyped_record(node, original.__name__, fields)
        copy.__doc__, copy.__module__ = original.__doc__, original.__module__
        # The types come last, because a field may refer back to this class.
        copy.__annotations__ = {field.name: copy_of(field.type) for field in fields}
        return copy

    return copy_of(info.type_info(python_type))


def _untyped_record(node: _Record, name: str, fields: list[info.Field]) -> Any:
    if isinstance(node, info.TypedDictType):
        keys = {field.name: Any if field.required else typing.NotRequired[Any] for field in fields}
        return typing.TypedDict(name, keys)  # type: ignore[operator]
    if isinstance(node, info.NamedTupleType):
        defaults = [field.default for field in fields if not field.required]
        return collections.namedtuple(name, [field.name for field in fields], defaults=defaults)
    if isinstance(node, info.DataclassType):
        import attrs

        members = {field.name: attrs.field(**_default(field, "factory")) for field in fields}
        return attrs.make_class(name, members, init=False, repr=False, eq=False, kw_only=True)
    return msgspec.defstruct(
        name,
        [(f.name, Any, msgspec.field(name=f.encode_name, **_default(f, "default_factory"))) for f in fields],
        tag=node.tag,
        tag_field=node.tag_field,
        array_like=node.array_like,
        forbid_unknown_fields=node.forbid_unknown_fields,
        kw_only=True,
        eq=False,
    )


def _default(field: info.Field, factory_keyword: str) -> dict[str, Any]:
    if field.required:
        return {}
    if field.default is not msgspec.NODEFAULT:
        return {"default": field.default}
    # The schema shows these factories as empty defaults.
    is_shown = field.default_factory in (list, dict, set, bytearray)
    return {factory_keyword: field.default_factory if is_shown else object}
