"""Reads and sets one member of a JSON file, which may have comments and trailing commas."""

import codecs
import json

from tree_sitter import Node

from appduct.setup.changes import NotEditable
from appduct.setup.source import Source, key_of, part, parts, text, with_lines


def has_member(saved: bytes, group: str, key: str) -> bool:
    members = _member(_parse(saved)[1], group)
    return bool(members and _member(members, key))


def text_at(saved: bytes, *keys: str) -> str:
    """The string that the keys lead to. Empty if there is none."""
    node: Node | None = _parse(saved)[1]
    for key in keys:
        node = node and _member(node, key)
    try:
        return str(json.loads(text(node))) if node and node.type == "string" else ""
    except ValueError:
        raise NotEditable("it is not valid JSON") from None


def with_member(saved: bytes, group: str, key: str, value: object) -> bytes:
    """Sets `key` in the object named `group`. Keys that were in order stay in order."""
    source, root = _parse(saved)
    members = _member(root, group)
    if not members:
        source.append(root, _written(group, {key: value}))
    elif members.type != "object":
        raise NotEditable(f"its `{group}` is not an object")
    elif old := _member(members, key):
        source.replace(old, json.dumps(value))
    else:
        keys = [key_of(member) or "" for member in parts(members)]
        earlier = parts(members)[: sum(other < key for other in keys) if keys == sorted(keys) else None]
        source.add_item(members, _written(key, value), after=earlier[-1] if earlier else None)
    return source.edited()


def _parse(saved: bytes) -> tuple[Source, Node]:
    if not saved.removeprefix(codecs.BOM_UTF8).strip():
        saved = with_lines(saved, ["{}"])
    source = Source(saved, is_json=True)
    node = source.root
    for expected in "expression_statement", "parenthesized_expression", "object":
        if [child.type for child in parts(node)] != [expected]:
            raise NotEditable("it does not hold a JSON object")
        (node,) = parts(node)
    return source, node


def _member(members: Node, key: str) -> Node | None:
    """Of two with one name, a reader takes the last."""
    pairs = (pair for pair in reversed(parts(members)) if pair.type == "pair" and key_of(pair) == key)
    return next((part(pair, "value") for pair in pairs), None)


def _written(key: str, value: object) -> str:
    if not isinstance(value, dict):
        return f"{json.dumps(key)}: {json.dumps(value)}"
    members = ",\n".join(_written(*member) for member in value.items())
    return f"{json.dumps(key)}: {{" + f"\n{members}".replace("\n", "\n\t") + "\n}"
