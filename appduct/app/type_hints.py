"""What an annotation is made of. Another library's types are known by their modules, so none is imported."""

import dataclasses
import inspect
import sys
import typing
from collections.abc import Iterator
from types import UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, get_args, get_origin

import msgspec

from appduct.app.encoding import comes_from, is_attrs_class, is_private_field

REQUIRED: Any = inspect.Parameter.empty
# The default of a member that is optional, but has no one value to show.
UNSHOWN: Any = object()


class Member(NamedTuple):
    """A parameter, or a field. `name` is the one in JSON, and `keyword` is None if it cannot be given."""

    name: str
    keyword: str | None
    hint: Any
    default: Any = REQUIRED


class OtherKeywords(NamedTuple):
    """A `**kwargs`. It cannot have the names that are `taken` by the function's other parameters."""

    hint: Any
    taken: frozenset[str]


def is_union(hint: Any) -> bool:
    return get_origin(hint) in (typing.Union, UnionType)


def is_pydantics(thing: Any) -> bool:
    """Whether a class, a default or a marker in `Annotated` means something only to pydantic."""
    if comes_from(thing if isinstance(thing, type) else type(thing), "pydantic"):
        return True
    hooks = "__get_pydantic_core_schema__", "__pydantic_validator__"
    return "pydantic" in sys.modules and any(hasattr(thing, hook) for hook in hooks)


def is_constraint(marker: Any) -> bool:
    return comes_from(type(marker), "annotated_types")


def unaliased(hint: Any) -> Any:
    """What a NewType or a `type` statement stands for."""
    while True:
        origin = get_origin(hint) or hint
        if isinstance(hint, typing.NewType):
            hint = hint.__supertype__
        elif type(origin).__name__ == "TypeAliasType":
            hint = _filled_in(
                origin.__value__, dict(zip(origin.__type_params__, get_args(hint), strict=False))
            )
        else:
            return hint


def parts_of(hint: Any) -> Iterator[Any]:
    """The hint, and every type, marker and default inside it."""
    waiting, opened = [hint], set()
    while waiting:
        yield (part := waiting.pop())
        origin = get_origin(part) or part
        if origin is not Literal:
            waiting += get_args(part)
        if id(origin) in opened:
            continue
        if (meaning := unaliased(part)) is not part:
            waiting.append(meaning)
        elif isinstance(origin, type) and is_pydantics(origin):
            for field in getattr(origin, "model_fields", {}).values():
                waiting += [field.annotation, *field.metadata]
        else:
            for member in members_of(origin) or ():
                waiting += [member.hint, *filter(is_pydantics, [member.default])]
        opened.add(id(origin))


def members_of(hint: Any) -> list[Member] | None:
    """The fields of a dataclass, an attrs class, a Struct, a TypedDict or a NamedTuple. Else None."""
    kind = get_origin(hint) or hint
    if not isinstance(kind, type) or (members := _untyped_members(kind)) is None:
        return None
    hints = typing.get_type_hints(kind, include_extras=True)
    variables = dict(zip(getattr(kind, "__parameters__", ()), get_args(hint), strict=False))
    typed = []
    for attribute, member in members.items():
        member = member._replace(hint=_filled_in(hints.get(attribute, Any), variables))
        if (wrapper := get_origin(member.hint)) in (typing.Required, typing.NotRequired):
            default = REQUIRED if wrapper is typing.Required else UNSHOWN
            member = member._replace(hint=get_args(member.hint)[0], default=default)
        typed.append(member)
    return typed


def sent_members_of(hint: Any) -> list[Member]:
    kind = get_origin(hint) or hint
    return [member for member in members_of(hint) or () if not is_private_field(kind, member.name)]


def split_annotated(hint: Any) -> tuple[Any, list[Any]]:
    base, *markers = get_args(hint) if get_origin(hint) is Annotated else (hint,)
    return base, markers


def _untyped_members(kind: Any) -> dict[str, Member] | None:
    members: dict[str, Member] = {}

    def add(attribute: str, name: str, keyword: str | None, default: Any, has_factory: bool = False) -> None:
        is_missing = any(default is each for each in (dataclasses.MISSING, msgspec.NODEFAULT))
        members[attribute] = Member(
            name, keyword, Any, UNSHOWN if has_factory else REQUIRED if is_missing else default
        )

    f: Any
    if issubclass(kind, msgspec.Struct):
        for f in msgspec.structs.fields(kind):
            add(f.name, f.encode_name, f.name, f.default, f.default_factory is not msgspec.NODEFAULT)
    elif dataclasses.is_dataclass(kind):
        for f in dataclasses.fields(kind):
            add(f.name, f.name, f.name if f.init else None, f.default, callable(f.default_factory))
    elif is_attrs_class(kind):
        import attrs

        for f in attrs.fields(kind):
            default = REQUIRED if f.default is attrs.NOTHING else f.default
            add(f.name, f.name, f.alias if f.init else None, default, hasattr(default, "factory"))
    elif hasattr(kind, "__required_keys__"):
        for name in kind.__annotations__:
            add(name, name, name, REQUIRED if name in kind.__required_keys__ else UNSHOWN)
    elif hasattr(kind, "_field_defaults"):
        for name in kind._fields:
            add(name, name, name, kind._field_defaults.get(name, REQUIRED))
    else:
        return None
    return members


def _filled_in(hint: Any, variables: dict[Any, Any]) -> Any:
    if isinstance(hint, TypeVar):
        return variables.get(hint, hint)
    unfilled = getattr(hint, "__parameters__", ()) if get_origin(hint) else ()
    return hint[tuple(variables.get(each, each) for each in unfilled)] if unfilled else hint
