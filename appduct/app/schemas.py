"""Schemas, given as JSON Schema or as Python types: what is published, and how values are read."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import msgspec

from appduct.app.data_only_types import data_only_copy
from appduct.app.encoding import encode
from appduct.app.stand_ins import Translator, is_plain, pydantic_value
from appduct.app.type_hints import Member, OtherKeywords, is_pydantics, parts_of

# A JSON Schema, or a type.
SchemaSource = Any


class Mismatch(ValueError):
    """A value that fails its schema."""


class Schema(msgspec.Struct, frozen=True):
    published: dict[str, Any]
    # Takes JSON text and gives the value, as an instance if the schema is a type.
    _decode: Callable[[bytes], Any]
    # For a result or a payload whose type says how it is written.
    as_sent: Callable[[Any], Any] | None = None

    def read(self, text: bytes) -> Any:
        try:
            return self._decode(text)
        except (msgspec.ValidationError, ValueError) as error:
            raise Mismatch(str(error)) from error


def schema_from(source: SchemaSource, field: str, *, is_outgoing: bool = False) -> Schema | None:
    """Raises ValueError, naming `field`, if `source` is neither a JSON Schema nor a usable type."""
    if source is None:
        return None
    with _naming(field):
        if isinstance(source, Mapping):
            return _from_json_schema(source)
        translator = Translator(is_outgoing)
        if is_plain(source):
            return _from_type(translator, data_only_copy(source) if is_outgoing else source)
        return (
            _from_outgoing_type(source)
            if is_outgoing
            else _from_type(translator, translator.translate(source))
        )


def outgoing_schema_from(source: SchemaSource, field: str) -> Schema | None:
    """For a result or a payload, which is checked without making any object of the program's."""
    return schema_from(source, field, is_outgoing=True)


def arguments_schema(parameters: Sequence[Member], others: OtherKeywords | None) -> Schema:
    """It reads args as a dict of keywords."""
    with _naming("the signature"):
        translator = Translator(is_outgoing=False)
        arguments, keywords = translator.arguments(parameters, others)
        schema = _from_type(translator, arguments)
    del schema.published["title"]
    return Schema(schema.published, lambda text: keywords(schema.read(text)))


@contextmanager
def _naming(field: str) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError, NameError, RecursionError) as error:
        raise ValueError(f"{field} gives no usable schema: {error}") from error


def _from_type(translator: Translator, translated: Any) -> Schema:
    published, definitions = translator.describe(translated)
    if "$ref" in published:
        # Readers look for `properties` at the root. The definition stays only if it is recursive.
        reference = published.pop("$ref")
        name = reference.rpartition("/")[2]
        published = definitions[name] | published
        if encode(reference) not in encode(definitions):
            del definitions[name]
    if definitions:
        published["$defs"] = definitions
    if translator.stand_ins:
        return Schema(published, partial(translator.read, translated))
    return Schema(published, msgspec.json.Decoder(translated).decode)


def _from_outgoing_type(python_type: Any) -> Schema:
    """Reading it would run the program's validators again, so only its JSON Schema is checked."""
    translator, whole = Translator(is_outgoing=True), None
    if any(map(is_pydantics, parts_of(python_type))):
        # It cannot take a model inside an attrs class, for one. Then each model writes itself.
        with suppress(TypeError):
            whole = pydantic_value(python_type)
    translated = translator.pydantic_stand_in(whole) if whole else translator.translate(python_type)
    schema = _from_json_schema(_from_type(translator, translated).published)
    return msgspec.structs.replace(schema, as_sent=whole.write if whole else None)


def _from_json_schema(source: Mapping[str, Any]) -> Schema:
    # Imported here because jsonschema is slow to load, and an app that uses only types never needs it.
    from appduct.app.json_schemas import fault_finder

    published = msgspec.json.decode(encode(dict(source)))
    find_fault = fault_finder(published)

    def decode(text: bytes) -> Any:
        value = msgspec.json.decode(text)
        if fault := find_fault(value):
            raise Mismatch(fault)
        return value

    return Schema(published, decode)
