"""What a URL scheme, an app id and a transport may be. Each check says what is wrong, or gives None."""

import re

from appduct.protocol.text import quoted

TRANSPORTS = ("native", "web")


def scheme_problem(value: object) -> str | None:
    if not (isinstance(value, str) and re.fullmatch(r"[a-zA-Z][a-zA-Z0-9+.-]*", value)):
        return f'{_shown(value)} is not a URL scheme: a letter, then letters, digits, "+", "." or "-".'
    if value.lower() in ("http", "https"):
        return f"{_shown(value)} opens a browser. Use a URL scheme of the app's own."
    return None


def app_id_problem(value: object) -> str | None:
    if isinstance(value, str) and re.fullmatch(r"[a-zA-Z0-9][a-zA-Z0-9._-]*", value):
        return None
    return f'{_shown(value)} is not an app id: a letter or digit, then letters, digits, ".", "_" or "-".'


def transport_problem(value: object) -> str | None:
    return None if value in TRANSPORTS else f"{_shown(value)} is neither native nor web."


def _shown(value: object) -> str:
    return quoted(value) if isinstance(value, str) else "a value that is not a string"
