"""The short names of sessions."""

import re
from collections.abc import Container

# Leaves room for a number within the ack's 128.
_LONGEST_BASE = 120


def base_alias(device_model: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", device_model.lower()).strip("-")[:_LONGEST_BASE].rstrip("-") or "device"


class Numbering:
    """Finds the lowest free `-2`, `-3`… without counting up again for each device of a rack."""

    def __init__(self) -> None:
        self._taken_below: dict[str, int] = {}

    def free_alias(self, base: str, taken: Container[str]) -> str:
        if base not in taken:
            return base
        number = self._taken_below.get(base, 2)
        while f"{base}-{number}" in taken:
            number += 1
        self._taken_below[base] = number
        return f"{base}-{number}"

    def release(self, alias: str) -> None:
        base, _, number = alias.rpartition("-")
        if base in self._taken_below and number.isdigit():
            if int(number) <= 2:
                del self._taken_below[base]
            else:
                self._taken_below[base] = min(self._taken_below[base], int(number))
