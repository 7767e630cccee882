"""Regular expressions that mean the same in Python and in JavaScript."""

import re

from appduct.export.code import Pattern


def escape(text: str) -> str:
    """Unlike `re.escape`, it leaves spaces and dashes readable."""
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", text)


def url_pattern(mocked: str) -> Pattern:
    """What a mock's `url` matches: `*` is any text, and the origin and the query may be left out."""
    source = ".*".join(map(escape, mocked.strip("*").split("*")))
    if not mocked.startswith("*"):
        source = ("^" if "://" in mocked else "//[^/]+" if mocked.startswith("/") else "/") + source
    return Pattern((source if mocked.endswith("*") else source + r"(\?|$)") or ".")
