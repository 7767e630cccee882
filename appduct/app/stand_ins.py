"""Types that msgspec cannot read by itself: paths, most unions of classes, and other libraries' types.

Each is replaced by a stand-in, a class that msgspec hands back to us to read and to describe. So is each
class that has such a type among its fields. Every other type is left as it is.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import PurePath
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args, get_origin

import msgspec

from appduct.app.encoding import comes_from, encode, is_attrs_class
from appduct.app.type_hints import (
    REQUIRED,
    Member,
    OtherKeywords,
    is_constraint,
    is_pydantics,
    is_union,
    members_of,
    parts_of,
    sent_members_of,
    split_annotated,
    unaliased,
)
from appduct.protocol.jsontext import NotJson

if TYPE_CHECKING:
    from appduct.app.pydantic_types import PydanticValue

JsonSchema = dict[str, Any]
# Reads decoded JSON as a translated type. Raises ValueError.
Convert = Callable[[Any, Any], Any]

_BOUNDS = "gt", "ge", "lt", "le", "multiple_of", "min_length", "max_length"
_TWO_PLACES = re.compile(r" - at `\$([^`]*)` - at `\$([^`]*)`$")
# A key that no JSON has, which marks a stand-in's place in a schema.
_PLACE: Any = object()


class _StandIn(type):
    """Its schema is made from those of its `inner` types."""

    read: Callable[[Any, Convert], Any]
    describe: Callable[..., JsonSchema]
    inner: Sequence[Any] = ()
    inner_schemas: Sequence[JsonSchema] = ()

    def __instancecheck__(cls, instance: object) -> bool:
        """msgspec checks that what was read is an instance of the class."""
        return True


def is_plain(hint: Any) -> bool:
    """Whether msgspec reads it, and enforces all that it says."""
    if any(_is_path(part) or is_constraint(part) or is_pydantics(part) for part in parts_of(hint)):
        return False
    with suppress(TypeError):
        return bool(msgspec.inspect.type_info(hint))
    return False


class Translator:
    """Serves one schema: translate its types, then call `describe`, and only then `read`."""

    def __init__(self, is_outgoing: bool) -> None:
        self.stand_ins: list[_StandIn] = []
        self._is_outgoing = is_outgoing
        self._records: dict[Any, _StandIn] = {}
        self._pydantic: dict[_StandIn, PydanticValue] = {}
        self._definitions: JsonSchema = {}

    def translate(self, hint: Any) -> Any:
        """Raises TypeError for a constraint that would not be enforced."""
        # msgspec would describe the private fields of an attrs class, which are not sent.
        hides_fields = self._is_outgoing and any(map(is_attrs_class, parts_of(hint)))
        if is_plain(hint) and not hides_fields:
            return hint
        hint = unaliased(hint)
        base, markers = split_annotated(hint)
        if _is_for_pydantic(hint):
            return self.pydantic_stand_in(pydantic_value(hint))
        if markers:
            return self._constrained(base, markers)
        if _is_path(hint):
            return self._stand_in(
                lambda value, convert: hint(convert(value, str)), lambda: {"type": "string"}
            )
        if is_union(hint):
            return self._union(get_args(hint))
        if members_of(hint) is not None:
            return self._records.get(hint) or self._record(hint)
        origin = get_origin(hint)
        return origin[tuple(map(self.translate, get_args(hint)))] if origin not in (None, Literal) else hint

    def arguments(
        self, members: Sequence[Member], others: OtherKeywords | None
    ) -> tuple[Any, Callable[[Any], dict[str, Any]]]:
        """The type of a function's args, and what makes keywords of one."""
        struct, keywords = self._struct("Arguments", members, forbid_unknown_fields=others is None)
        if others is None:
            return struct, keywords
        named, rest = set(struct.__struct_encode_fields__), self.translate(others.hint)

        def read(args: dict[str, Any], convert: Convert) -> dict[str, Any]:
            given = keywords(convert(args, struct))
            for name in args:
                if name not in named:
                    if name in others.taken:
                        raise ValueError(f"Object contains unknown field `{name}`")
                    try:
                        given[name] = convert(args[name], rest)
                    except ValueError as error:
                        raise ValueError(
                            _TWO_PLACES.sub(r" - at `$\2\1`", f"{error} - at `$.{name}`")
                        ) from None
            return given

        return self._stand_in(
            read, lambda own, other: own | {"additionalProperties": other}, struct, rest
        ), dict

    def pydantic_stand_in(self, value: "PydanticValue") -> _StandIn:
        stand_in = self._stand_in(lambda given, convert: value.read(given), dict)
        self._pydantic[stand_in] = value
        return stand_in

    def describe(self, root: Any) -> tuple[JsonSchema, JsonSchema]:
        """The schema of a translated type, and the `$defs` that it refers to."""
        types = [root, *(inner for stand_in in self.stand_ins for inner in stand_in.inner)]
        described, definitions = msgspec.json.schema_components(types, schema_hook=_schema_of_class)
        schemas = iter(described[1:])
        for stand_in in self.stand_ins:
            stand_in.inner_schemas = [next(schemas) for _ in stand_in.inner]
        if self._pydantic:
            from appduct.app.pydantic_types import describe

            values = list(self._pydantic.values())
            own, shared = describe(values, self._is_outgoing, "")
            if shared.keys() & definitions.keys():
                own, shared = describe(values, self._is_outgoing, "pydantic.")
            definitions |= shared
            for stand_in, schema in zip(self._pydantic, own, strict=True):
                stand_in.describe = schema.copy
        self._definitions = _with_stand_ins(definitions)
        for stand_in in self.stand_ins:
            stand_in.inner_schemas = _with_stand_ins(stand_in.inner_schemas)
        return _with_stand_ins(described[0]), dict(self._definitions)

    def read(self, root: Any, text: bytes) -> Any:
        """Raises ValueError."""
        # Each choice of a union reads the same parts again, which would double the work at every level.
        failures: dict[tuple[type, int], str] = {}
        results: dict[tuple[type, int], Any] = {}

        def read_part(kind: type, value: Any) -> Any:
            if not isinstance(kind, _StandIn):
                return value
            if not isinstance(value, dict | list):
                return kind.read(value, convert)
            key = kind, id(value)
            if key not in results and key not in failures:
                try:
                    results[key] = kind.read(value, convert)
                except ValueError as error:
                    failures[key] = str(error)
            if key in failures:
                raise ValueError(failures[key])
            return results[key]

        def convert(value: Any, kind: Any) -> Any:
            try:
                return msgspec.convert(value, kind, dec_hook=read_part, str_keys=True)
            except msgspec.ValidationError as error:
                raise ValueError(_TWO_PLACES.sub(r" - at `$\2\1`", str(error))) from None

        return convert(msgspec.json.decode(text), root)

    def _stand_in(self, read: Any, describe: Any, *inner: Any) -> _StandIn:
        self.stand_ins.append(_StandIn("StandIn", (), {"read": read, "describe": describe, "inner": inner}))
        return self.stand_ins[-1]

    def _constrained(self, base: Any, markers: list[Any]) -> Any:
        if is_union(base) and any(map(is_constraint, markers)):
            choices = [each if each is type(None) else Annotated[each, *markers] for each in get_args(base)]
            return self._union(choices)
        return Annotated[self.translate(base), msgspec.Meta(), *_as_metas(markers)]

    def _union(self, choices: Sequence[Any]) -> _StandIn:
        def read(value: Any, convert: Convert) -> Any:
            # A class takes fields that it does not know, so the first that accepts may not be the one meant.
            fits = [self._misfits(value, schema) for schema in union.inner_schemas]
            failures = []
            for _, kind in sorted(zip(fits, union.inner, strict=True), key=lambda choice: choice[0]):
                try:
                    return convert(value, kind)
                except ValueError as error:
                    failures.append(error)
            raise failures[0]

        union = self._stand_in(read, lambda *schemas: {"anyOf": list(schemas)}, *map(self.translate, choices))
        return union

    def _misfits(self, value: Any, schema: Any) -> int:
        """How many fields a choice would drop, or has another constant for. Unions inside count for none."""
        if not isinstance(schema, dict):
            return 0
        if "$ref" in schema:
            schema = self._definitions[schema["$ref"].removeprefix("#/$defs/")]
        if isinstance(value, list):
            return sum(self._misfits(item, schema.get("items")) for item in value)
        if not isinstance(value, dict):
            return int(value not in schema.get("enum", [schema.get("const", value)]))
        if schema.get("type", "object") != "object":
            return len(value) + 1
        fields, other = schema.get("properties"), schema.get("additionalProperties")
        return sum(
            self._misfits(member, (fields or {}).get(name, other))
            if fields is None or name in fields or other
            else 1
            for name, member in value.items()
        )

    def _record(self, hint: Any) -> _StandIn:
        kind = get_origin(hint) or hint
        # It is known before its fields are translated, since one of them may refer back to it.
        record = self._records[hint] = self._stand_in(None, lambda schema: schema)
        members = (
            sent_members_of(hint) if self._is_outgoing else [m for m in members_of(hint) or () if m.keyword]
        )
        options = {"array_like": issubclass(kind, tuple)}
        if config := getattr(kind, "__struct_config__", None):
            options = {
                key: getattr(config, key)
                for key in ("array_like", "tag", "tag_field", "forbid_unknown_fields")
            }
        # Two of one name would share a definition.
        namesakes = sum((get_origin(each) or each).__name__ == kind.__name__ for each in self._records)
        struct, keywords = self._struct(
            kind.__name__ + (str(namesakes) if namesakes > 1 else ""), members, **options
        )
        if not (kind.__doc__ or "").startswith(f"{kind.__name__}("):  # As a dataclass writes its own.
            struct.__doc__ = kind.__doc__
        record.inner = [struct]
        record.read = lambda value, convert: kind(**keywords(convert(value, struct)))
        return record

    def _struct(
        self, name: str, members: Sequence[Member], **options: Any
    ) -> tuple[Any, Callable[[Any], dict[str, Any]]]:
        """A member that is not given stays unset. Its owner applies a default, which need not be JSON."""
        fields: list[Any] = []
        factories: dict[Any, Callable[[], Any]] = {}
        for number, (json_name, keyword, hint, default) in enumerate(members):
            if any(map(_is_dependency, (default, *get_args(hint)))):
                raise TypeError(f"`{json_name}` is a dependency, which only FastAPI can fill")
            has_own_default = default is not REQUIRED and not _is_field(default)
            is_required = not has_own_default
            if _is_field(default) or _is_for_pydantic(hint):
                value = pydantic_value(hint, default)
                hint = self.pydantic_stand_in(value)
                json_name = json_name if self._is_outgoing else value.alias or json_name
                if is_required and not value.is_required:
                    is_required, factories[keyword] = False, value.default
            else:
                hint = self.translate(hint)
            if has_own_default:
                with suppress(NotJson):
                    shown = {"default": msgspec.json.decode(encode(default))}
                    hint = Annotated[hint, msgspec.Meta(extra_json_schema=shown)]
            unset = msgspec.NODEFAULT if is_required else msgspec.UNSET
            fields.append((f"field{number}", hint, msgspec.field(name=json_name, default=unset)))

        def keywords(struct: msgspec.Struct) -> dict[str, Any]:
            values = zip(members, msgspec.structs.astuple(struct), strict=True)
            given = {member.keyword: value for member, value in values if value is not msgspec.UNSET}
            return {keyword: make() for keyword, make in factories.items() if keyword not in given} | given

        return msgspec.defstruct(name, fields, kw_only=True, **options), keywords


def pydantic_value(hint: Any, default: Any = None) -> "PydanticValue":
    try:
        from appduct.app.pydantic_types import PydanticValue
    except ImportError as error:
        raise TypeError("pydantic's types need pydantic 2.7 or later") from error
    return PydanticValue(hint, default)


def _is_dependency(thing: Any) -> bool:
    return comes_from(type(thing), "fastapi") and hasattr(thing, "dependency")


def _is_for_pydantic(hint: Any) -> bool:
    base, markers = split_annotated(hint)
    return any(map(is_pydantics, [get_origin(base) or base, *markers]))


def _is_field(default: Any) -> bool:
    return is_pydantics(default) and any(kind.__name__ == "FieldInfo" for kind in type(default).__mro__)


def _is_path(hint: Any) -> bool:
    return isinstance(hint, type) and issubclass(hint, PurePath)


def _as_metas(markers: Any) -> Iterator[Any]:
    """The markers, with msgspec's in place of those of annotated_types."""
    for marker in markers:
        if not is_constraint(marker):
            yield marker
        elif hasattr(marker, "__is_annotated_types_grouped_metadata__"):
            yield from _as_metas(marker)
        elif bounds := {name: getattr(marker, name) for name in _BOUNDS if hasattr(marker, name)}:
            yield msgspec.Meta(**bounds)
        elif getattr(marker, "tz", "") in (None, ...):
            yield msgspec.Meta(tz=marker.tz is not None)
        elif hasattr(marker, "documentation"):
            yield msgspec.Meta(description=marker.documentation)
        elif not hasattr(marker, "unit"):
            raise TypeError(f"the constraint {marker!r} cannot be enforced")


def _schema_of_class(kind: type) -> JsonSchema:
    if isinstance(kind, _StandIn):
        return {_PLACE: kind}
    if kind is not object:
        raise TypeError(f"JSON cannot hold a {kind.__name__}")
    return {"description": "Any JSON."}


def _with_stand_ins(node: Any) -> Any:
    if isinstance(node, list):
        return list(map(_with_stand_ins, node))
    if not isinstance(node, dict):
        return node
    own = {key: _with_stand_ins(value) for key, value in node.items() if key is not _PLACE}
    stand_in = node.get(_PLACE)
    return stand_in.describe(*_with_stand_ins(stand_in.inner_schemas)) | own if stand_in else own
