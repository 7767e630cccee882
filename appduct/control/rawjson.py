"""Takes JSON apart and puts it together without rewriting users' values, so every digit survives."""

import json

# Only where a value ends matters, so numbers are not converted, and none can be too large.
_skip_value = json.JSONDecoder(parse_int=len, parse_float=len).raw_decode
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


def members(encoded: bytes) -> dict[str, bytes]:
    """The members of an object that the daemon wrote, each still encoded."""
    text, found, at = encoded.decode(), {}, 1
    while at < len(text) - 1:
        key, colon = _skip_value(text, at)
        _, end = _skip_value(text, colon + 1)
        found[key] = text[colon + 1 : end].encode()
        at = end + 1
    return found


def encode_object(values: dict[str, object]) -> bytes:
    """An object without the members that are None. A `bytes` value is JSON already, and goes in as it is."""
    plain = {key: value for key, value in values.items() if value is not None and type(value) is not bytes}
    parts = [_encode(plain)[1:-1].encode()] if plain else []
    parts += [b'"%b":%b' % (key.encode(), value) for key, value in values.items() if type(value) is bytes]
    return b"{%b}" % b",".join(parts)
