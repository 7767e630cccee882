"""Splits the daemon's replies without reading users' values. msgspec skips them faster than `rawjson`."""

from msgspec import Raw
from msgspec.json import Decoder

_decode_object = Decoder(dict[str, Raw]).decode
_decode_array = Decoder(list[Raw]).decode


def members(encoded: bytes) -> dict[str, bytes]:
    return {key: bytes(value) for key, value in _decode_object(encoded).items()}


def elements(encoded: bytes) -> list[bytes]:
    return list(map(bytes, _decode_array(encoded)))
