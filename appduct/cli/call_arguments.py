"""A call's `args`, from --input or from KEY=VALUE words. They are sent with the digits that were written."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress

import click
from msgspec import Raw

from appduct.control import rawjson
from appduct.control.arguments import tool_args
from appduct.protocol.errors import AppductError
from appduct.protocol.limits import MAX_FRAME_BYTES, MAX_REQUEST_BYTES
from appduct.protocol.text import quoted

# UTF-16 takes twice the bytes that the request will.
_MOST_INPUT_BYTES = 2 * MAX_REQUEST_BYTES


def read_pairs(words: list[str], input_schema: Callable[[], object]) -> Raw:
    """A value is JSON if it reads as that, unless the tool takes a string there. Any other is a string."""
    given: dict[str, str] = {}
    for key, _, value in (word.partition("=") for word in words):
        if not key or key in given:
            raise click.UsageError(
                f"The argument {quoted(key)} is given twice." if key else "A KEY is empty."
            )
        given[key] = value
    as_json = set(filter(lambda key: _is_json(given[key]), given))
    schema = input_schema() if as_json else None
    members = [
        rawjson.encode(key).decode()
        + ":"
        + (
            value
            if key in as_json and not _takes_text(schema, key, value)
            else rawjson.encode(value).decode()
        )
        for key, value in given.items()
    ]
    return read_input(f"{{{','.join(members)}}}")


def _is_json(text: str) -> bool:
    with suppress(ValueError):
        tool_args(f'{{"value":[{text}]}}')
        json.loads(text, parse_int=len, parse_float=len)
        return True
    return False


def _takes_text(schema: object, key: str, value: str) -> bool:
    properties = schema.get("properties") if isinstance(schema, dict) else None
    types = _types(properties.get(key)) if isinstance(properties, dict) else set()
    return types == {"string"} or (types == {"string", "null"} and value != "null")


def _types(schema: object) -> set[str]:
    match schema:
        case {"type": str(one)}:
            return {one}
        case {"type": list(several)}:
            return set(map(str, several))
        case {"anyOf": list(choices)} | {"oneOf": list(choices)}:
            return {each for choice in choices for each in _types(choice) or ["unknown"]}
    return set()


def read_input(source: str) -> Raw:
    origin = "--input"
    try:
        if source == "-":
            origin, saved = "The input on stdin", sys.stdin.buffer.read(_MOST_INPUT_BYTES + 1)
        elif source.startswith("@"):
            origin = f"The input file {source[1:]}"
            with open(os.path.expanduser(source[1:]), "rb") as file:
                saved = file.read(_MOST_INPUT_BYTES + 1)
        else:
            saved = os.fsencode(source)
        if len(saved) > _MOST_INPUT_BYTES:
            raise ValueError(f"is too large: a call holds at most {MAX_FRAME_BYTES} bytes")
        if not (text := saved.decode(json.detect_encoding(saved))).strip():
            raise ValueError("is empty. For no arguments, leave --input out")
        return tool_args(text)
    except OSError as error:
        cause = f"cannot be read: {error.strerror}"
    except UnicodeError:
        cause = "is not UTF-8 or UTF-16 text. Save it as UTF-8"
    except ValueError as error:
        cause = str(error)
        if origin == "--input" and cause.startswith("is not JSON"):
            cause += """. Quote it as in --input '{"sku": "A1"}', write sku=A1, or name a file as @FILE"""
    raise AppductError("validation_error", f"{origin} {cause}.")
