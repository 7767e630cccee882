"""Checks that a JSON Schema is one, quickly enough for an app that registers hundreds as it starts."""

from functools import cache
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.protocols import Validator
from jsonschema_specifications import REGISTRY  # type: ignore[import-untyped]


def check_schema(dialect: type[Validator], schema: dict[str, Any]) -> None:
    """Raises `jsonschema.SchemaError`."""
    if dialect is not Draft202012Validator or not _merged_checker().is_valid(schema):
        dialect.check_schema(schema)


@cache
def _merged_checker() -> Validator:
    """The metaschema as one document. As published, it costs a dozen look-ups for every subschema."""
    published = Draft202012Validator.META_SCHEMA
    merged: dict[str, Any] = {"type": published["type"], "properties": {}}

    def inlined(node: Any, resolver: Any) -> Any:
        if isinstance(node, list):
            return [inlined(each, resolver) for each in node]
        if not isinstance(node, dict):
            return node
        if node.get("$dynamicRef") == "#meta":
            return merged
        parts = {key: inlined(value, resolver) for key, value in node.items()}
        if isinstance(node.get("$ref"), str):
            target = resolver.lookup(parts.pop("$ref"))
            return inlined(target.contents, target.resolver) | parts
        return parts

    # The root and each vocabulary do no more than describe keywords of their own.
    root = REGISTRY.resolver(published["$id"])
    for reference in "#", *(vocabulary["$ref"] for vocabulary in published["allOf"]):
        part = root.lookup(reference)
        merged["properties"] |= inlined(part.contents["properties"], part.resolver)
    return Draft202012Validator(merged, format_checker=Draft202012Validator.FORMAT_CHECKER)
