"""Finds secrets that have a shape of their own, and so need no key."""

import re
from base64 import b64decode

from appduct.core.redaction.harmless import HARMLESS_WORD
from appduct.core.redaction.syntax import WORD_START, Span, end_of

_AUTHORITY = re.compile(r""":(?://|\\++/\\++/)((?:(?!://)[^\s"<>\\])*+)""")
_HOST_PART = re.compile(r"[^/?#]*+")
_PASSWORD_START = re.compile(r"[^:\[]*+:(?![0-9]*+(?:[^\w…]|\Z))")
# A host whose port came out wrong, as in `localhost:undefined`, looks like a user and a password.
_HOST_AND_BAD_PORT = re.compile(
    r"""(?:localhost|[0-9]{1,3}(?:\.[0-9]{1,3}){3}):
      | [\w-]++\.[\w.-]++:[0-9]
      | [\w.-]*+:(?i:undefined|null|nil|none|nan|[$%{<]{0,3}+[a-z_.]{0,32}port[}>%]{0,2}|%[sd]|\{\})\Z""",
    re.X,
)
# Werkzeug's debugger runs code for whoever has this and its PIN.
_DEBUGGER_SECRET = re.compile(r"__debugger__=yes\S{0,200}?&s=(\w++)")
_SCHEMED = re.compile(r"b(?:earer|asic)(?:[ +]|%20)++((?:[\w.~+/=-]|%[0-9a-f]{2}|\\++/)++)")
_PROSE_AFTER_BEARER = re.compile(r"(?:tokens?|auth[a-z]*|scheme|header|of|is|or|and)\.?|realm=|error=")
_USER_AND_PASSWORD = re.compile(rb"[ -9;-~]{3,}+:|[ -9;-~]*+:[ -~]++\Z")
_SHAPES = re.compile(
    r"""
    eyJ[\w-]{10,}+(?:\.\.?[\w-]++)*+
  | sk(?:_live_|_test_|-proj-|-ant-)[\w-]++ | gh[pousr]_\w{8,}+ | github_pat_\w++ | xox[abprs]-[\w-]++
  | AKIA[0-9A-Z]{16} | AIza[\w-]{16,}+
  | -----BEGIN[ A-Z]{0,16}PRIVATE[ ]KEY-----(?:[^-]|-(?!----))*+(?:-----END[ A-Z]{0,32}-----)?
  | %2[fF]%2[fF](?P<userinfo>(?:[\w.~-]|%(?!2[fF]|40)\w\w)++)%40
    """,
    re.X | re.A,
)


def shaped_secrets(text: str, lowered: str) -> list[Span]:
    spans = []
    for found in _SHAPES.finditer(text):
        if found["userinfo"]:
            spans.append(found.span("userinfo"))
        elif found[0][0] == "-" or WORD_START.match(text, found.start()):
            spans.append(found.span())
    for found in _SCHEMED.finditer(lowered):
        start, end = found.span(1)
        if found[0].startswith("basic"):
            if _is_basic_credential(text[start:end]):
                spans.append((start, end))
        elif not _PROSE_AFTER_BEARER.fullmatch(found[1]) and not HARMLESS_WORD.fullmatch(found[1]):
            spans.append((start, end))
    for found in _AUTHORITY.finditer(text):
        if length := _userinfo_length(found[1]):
            spans.append((found.start(1), found.start(1) + length))
    if "__debugger__" in text:
        spans += (found.span(1) for found in _DEBUGGER_SECRET.finditer(text))
    return spans


def _is_basic_credential(encoded: str) -> bool:
    digits = re.sub("[^A-Za-z0-9+/]", "", encoded.partition("%")[0])
    return _USER_AND_PASSWORD.match(b64decode(digits[: len(digits) // 4 * 4])) is not None


def _userinfo_length(rest: str) -> int:
    """`rest` is a URL from after its `//`."""
    if "@" not in rest and ":" not in rest and "…" not in rest:
        return 0
    authority = rest[: end_of(_HOST_PART, rest, 0)]
    if "@" in authority:
        return authority.rindex("@")
    if _PASSWORD_START.match(authority) and not _HOST_AND_BAD_PORT.match(authority):
        # No port follows the colon. The password has a slash in it, or was cut off before its `@`.
        return rest.index("@") if "@" in rest else len(authority)
    return len(authority) - 1 if authority.endswith("…") and "." not in authority else 0
