"""Takes JSON apart and puts it together without rewriting users' values, so every digit survives."""

import json
import math
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")

# Only where a value ends matters, so numbers are not converted, and none can be too large.
_skip_value = json.JSONDecoder(parse_int=len, parse_float=len).raw_decode
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, ensure_ascii=False).encode


def encode(value: object) -> bytes:
    """Raises TypeError, ValueError or RecursionError for what JSON cannot hold."""
    # Only a lone surrogate has no UTF-8, and Python's escape for it is JSON's too.
    return _encode(value).encode(errors="backslashreplace")


def decode(encoded: bytes) -> Any:
    """Any JSON that the daemon passes on. A number too large for `int` or `float` is a `Decimal`."""
    return _on_enough_stack(lambda: json.loads(encoded, parse_int=_integer, parse_float=_fraction))


def members(encoded: bytes) -> dict[str, bytes]:
    """The members of an object that the daemon wrote, each still encoded."""
    return _on_enough_stack(lambda: _members(encoded.decode()))


def _members(text: str) -> dict[str, bytes]:
    found, at = {}, 1
    while at < len(text) - 1:
        key, colon = _skip_value(text, at)
        _, end = _skip_value(text, colon + 1)
        found[key] = text[colon + 1 : end].encode()
        at = end + 1
    return found


def elements(encoded: bytes) -> list[bytes]:
    """The elements of an array that the daemon wrote, each still encoded."""
    return _on_enough_stack(lambda: _elements(encoded.decode()))


def _elements(text: str) -> list[bytes]:
    found, at = [], 1
    while at < len(text) - 1:
        _, end = _skip_value(text, at)
        found.append(text[at:end].encode())
        at = end + 1
    return found


def encode_object(values: dict[str, object]) -> bytes:
    """An object without the members that are None. A `bytes` value is JSON already, and goes in as it is."""
    plain = {key: value for key, value in values.items() if value is not None and type(value) is not bytes}
    parts = [encode(plain)[1:-1]] if plain else []
    parts += [b'"%b":%b' % (key.encode(), value) for key, value in values.items() if type(value) is bytes]
    return b"{%b}" % b",".join(parts)


def _integer(digits: str) -> object:
    try:
        return int(digits)
    except ValueError:
        return _decimal(digits)


def _fraction(digits: str) -> object:
    return _decimal(digits) if math.isinf(number := float(digits)) else number


def _decimal(digits: str) -> object:
    from decimal import Decimal, InvalidOperation

    try:
        return Decimal(digits)
    except InvalidOperation:  # Its exponent alone has some twenty digits.
        return float(digits)


def _on_enough_stack(read: Callable[[], T]) -> T:
    """Nesting counts against the recursion limit, of which the caller may have used any part."""
    try:
        return read()
    except RecursionError:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(1) as fresh_stack:
            return fresh_stack.submit(read).result()
