"""Splits a page that the daemon wrote into its items and the rest."""

import json
from collections.abc import Iterable
from typing import Any

from appduct.control.rawjson import elements, members

# From about here, msgspec saves more time than its import takes.
_LARGE_BYTES = 500_000


def split_page(page: bytes, key: str) -> tuple[Iterable[bytes], dict[str, Any]]:
    """The items under `key`, each still encoded, and the page's other members, decoded."""
    if len(page) < _LARGE_BYTES:
        parts = members(page)
        return elements(parts.pop(key)), {name: json.loads(value) for name, value in parts.items()}
    from msgspec import Raw
    from msgspec.json import decode

    views = decode(page, type=dict[str, Raw])
    items = decode(views.pop(key), type=list[Raw])
    return map(bytes, items), {name: decode(value) for name, value in views.items()}
