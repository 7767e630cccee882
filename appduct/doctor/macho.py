"""Recognises a binary from the App Store, whose strings are encrypted."""

import struct
from contextlib import suppress

_HEADER_BYTES = {b"\xce\xfa\xed\xfe": 28, b"\xcf\xfa\xed\xfe": 32}
_UNIVERSAL = b"\xca\xfe\xba\xbe"
_ENCRYPTION_COMMANDS = (0x21, 0x2C)


def is_encrypted(head: bytes) -> bool:
    """`head` is the start of any file. Of a universal binary, the first slice speaks for all."""
    with suppress(struct.error):
        start = struct.unpack_from(">I", head, 16)[0] if head.startswith(_UNIVERSAL) else 0
        header_bytes = _HEADER_BYTES.get(head[start : start + 4])
        if header_bytes is None:
            return False
        position = start + header_bytes
        for _ in range(struct.unpack_from("<I", head, start + 16)[0]):
            command, size = struct.unpack_from("<II", head, position)
            if command in _ENCRYPTION_COMMANDS:
                return bool(struct.unpack_from("<I", head, position + 16)[0])
            position += max(size, 8)
    return False
