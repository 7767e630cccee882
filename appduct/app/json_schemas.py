"""Schemas given as JSON Schema: which ones are usable, and what a value fails in one."""

from collections.abc import Callable, Iterator
from typing import Any

import jsonschema
import referencing
import referencing.exceptions
import referencing.jsonschema
from jsonschema.protocols import Validator

from appduct.app.plain_schemas import is_plain_and_valid


def fault_finder(schema: dict[str, Any]) -> Callable[[Any], str | None]:
    """A function that says how a value fails `schema`. Raises ValueError if no value could be checked."""
    dialect = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
    try:
        if not is_plain_and_valid(schema):
            dialect.check_schema(schema)
            _check_references(dialect, schema)
    except jsonschema.SchemaError as error:
        raise ValueError(f"{error.message} - at `{error.json_path}`") from error
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    # The default registry would fetch a remote $ref.
    validator = dialect(schema, registry=referencing.Registry())

    def find_fault(value: Any) -> str | None:
        error = jsonschema.exceptions.best_match(validator.iter_errors(value))
        return None if error is None else f"At `{error.json_path}`: {error.message}"

    return find_fault


def _check_references(dialect: type[Validator], schema: dict[str, Any]) -> None:
    specification = referencing.jsonschema.specification_with(dialect.META_SCHEMA["$schema"])
    root = specification.create_resource(schema)
    # Subschemas by `id()`, since dicts cannot be hashed.
    seen: dict[int, dict[str, Any]] = {}
    targets: dict[int, Any] = {}
    nested = [(schema, referencing.Registry[Any]().resolver_with_root(root))]
    referred: list[tuple[Any, Any]] = []
    while nested or referred:
        is_referred = not nested
        node, resolver = (nested or referred).pop()
        if not isinstance(node, dict) or id(node) in seen:
            continue
        if is_referred:  # It is under a keyword of the author's own, which the metaschema skipped.
            dialect.check_schema(node)
        seen[id(node)] = node
        for child in specification.subresources_of(node):
            if isinstance(child, dict):
                nested.append((child, resolver.in_subresource(specification.create_resource(child))))
        if "$ref" in node:
            target = _look_up(resolver, node["$ref"])
            targets[id(node)] = target.contents
            referred.append((target.contents, target.resolver))
    _refuse_loops(seen, targets)


def _look_up(resolver: Any, reference: Any) -> Any:
    try:
        target = resolver.lookup(reference)
    except (referencing.exceptions.Unresolvable, AttributeError, TypeError, ValueError):
        raise ValueError(f"the $ref {reference!r} points at nothing in this schema") from None
    if not isinstance(target.contents, (dict, bool)):
        raise ValueError(f"the $ref {reference!r} does not point at a schema")
    return target


def _refuse_loops(nodes: dict[int, dict[str, Any]], targets: dict[int, Any]) -> None:
    """A $ref that leads back to itself without going into the value would be followed for ever."""
    entered: set[int] = set()
    cleared: set[int] = set()

    def visit(node: Any, reference: str) -> None:
        if id(node) not in nodes or id(node) in cleared:
            return
        if id(node) in entered:
            raise ValueError(f"the $ref {reference!r} leads back to itself")
        entered.add(id(node))
        if id(node) in targets:
            visit(targets[id(node)], node["$ref"])
        for part in _applied_to_the_same_value(node):
            visit(part, reference)
        cleared.add(id(node))

    if targets:
        for node in nodes.values():
            visit(node, "")


def _applied_to_the_same_value(node: dict[str, Any]) -> Iterator[Any]:
    for keyword in "allOf", "anyOf", "oneOf":
        yield from node.get(keyword, ())
    for keyword in "not", "if", "then", "else":
        yield node.get(keyword)
