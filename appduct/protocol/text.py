"""Rules for strings."""

import re

ALIAS_PATTERN = r"[a-z0-9-]{1,128}"
TOOL_NAME_PATTERN = r"[a-zA-Z0-9_-]{1,64}"
GROUP_PATTERN = rf"{TOOL_NAME_PATTERN}(/{TOOL_NAME_PATTERN})?"

# Controls, line separators, bidirectional overrides and lone surrogates.
_UNPRINTABLE = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def check_length(field: str, value: str, longest: int) -> None:
    """Counts in UTF-16 units, as the mobile SDKs do."""
    if len(value) * 2 > longest and len(value.encode("utf-16-le", "surrogatepass")) > longest * 2:
        raise ValueError(f"`{field}` is longer than {longest} UTF-16 units")


def printable(text: str) -> str:
    """One line that cannot steer a terminal or forge a log line. The escapes are JSON's."""
    if text.isprintable():
        return text
    short = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}
    return re.sub(_UNPRINTABLE, lambda found: short.get(found[0]) or f"\\u{ord(found[0]):04x}", text)


def needs_no_escape(encoded: bytes) -> bool:
    """JSON has already escaped every other ASCII control inside its strings."""
    return encoded.isascii() and 0x7F not in encoded


def printable_json(encoded: bytes) -> bytes:
    """The same JSON, with whatever could steer a terminal escaped."""
    if needs_no_escape(encoded):
        return encoded
    # A raw tab can only be between tokens, where its escape would not be JSON.
    return printable(encoded.decode().replace("\t", " ")).encode()


def quoted(text: str, longest: int = 80) -> str:
    """Someone else's text, for use inside a message."""
    return f'"{printable(text[:longest])}{"…" if len(text) > longest else ""}"'


def is_library_frame(frame: str) -> bool:
    """Whether a stack's line is in an installed package or in the language's own library."""
    places = r"(node_modules|-packages)[/\\]|node:|/lib/python3|\\Lib\\|<frozen "
    return re.search(places, frame) is not None
