"""Finds secrets in validation errors, which name a field in one place and repeat its value in another."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from appduct.core.redaction.harmless import is_harmless
from appduct.core.redaction.keys import Keys
from appduct.core.redaction.syntax import (
    BARE,
    JSON_STRING,
    QUOTE,
    SPACE,
    STRING_START,
    Span,
    bare_end,
    delimited_value,
    string_end,
)

_SIGN = rf"(?:{QUOTE})?[ ]?[:=]{SPACE}"
_VALUE_LABEL = re.compile(rf"(?:value|input){_SIGN}")
_PART = re.compile(
    rf"""[{{}}]
      | (?:\b|(?<=\\n))(?:
            (?P<name>loc|(?:instance|data|property_?)?path|param|pointer|property|(?:field|property)?_?name|field|key)
          | (?P<value>input|(?:(?:rejected|attempted|invalid)_?)?value)
          | (?P<message>msg|message|type(?={_SIGN}{QUOTE}field\b))
        ){_SIGN}""",
    re.X,
)
_PATH = re.compile(
    rf"""[\[(][^\[\](){{}}]{{0,400}}+|(?:{QUOTE})?[\w.#$/\[\] -]{{1,200}}+(?={QUOTE})|[\w.-]{{1,200}}+"""
)
_STEP = re.compile(r"[^\W\d][\w-]*+")
_WITHOUT_SYNTAX = str.maketrans("{}:=", "    ")
# How many times JSON may have been put in a string.
_MAX_NESTING = 3

_NEW_LINE = r"(?:\n|\\n)"
_PYDANTIC_FIELD = re.compile(rf"{_NEW_LINE}([\w.-]{{1,200}}+)\\{{0,8}}{_NEW_LINE}  ")
_PYDANTIC_INPUT = re.compile(r"input_value=(.{0,400}?)(?:, input_type=|$)", re.M)


@dataclass(slots=True)
class _Object:
    value_starts: list[int] = field(default_factory=list)
    has_name: bool = False
    has_message: bool = False
    is_secret: bool = False


def secret_field_values(text: str, lowered: str, keys: Keys, *, is_json: bool = False) -> list[Span]:
    """In JSON, a string's span begins at its quote, and what is inside a string is left for later."""
    if ("value" not in lowered and "input" not in lowered) or not _VALUE_LABEL.search(lowered):
        return []
    spans = list(_pydantic_inputs(text, keys)) if "input_value=" in text and not is_json else []
    if not keys.may_be_in(lowered) and not text.endswith("…"):
        return spans
    if is_json:
        lowered = re.sub(JSON_STRING, lambda string: string[0].translate(_WITHOUT_SYNTAX), lowered)
    read_to = 0
    for start in sorted(_value_starts(text, lowered, keys, _MAX_NESTING)):
        if start >= read_to:
            value = delimited_value(text, start) or (start, bare_end(BARE, text, start))
            read_to = value[1]
            if not is_harmless(text, value):
                spans.append((start, read_to) if is_json else value)
    return spans


def _value_starts(text: str, lowered: str, keys: Keys, nesting: int) -> Iterator[int]:
    outside = _Object()
    opened = [outside]
    position = 0
    while part := _PART.search(lowered, position):
        position, current = part.end(), opened[-1]
        if part[0] == "{":
            opened.append(_Object())
        elif part[0] == "}":
            if current is not outside and opened.pop().is_secret:
                yield from current.value_starts
        elif part["name"]:
            path = _PATH.match(text, position)
            is_secret = path is not None and _is_secret_path(path[0], keys)
            current.has_name |= path is not None and text[path.end() : path.end() + 1] not in ("", "…")
            current.is_secret = is_secret or (current.is_secret and current is not outside)
        else:
            if part["message"]:
                current.has_message = True
            elif current is not outside:
                current.value_starts.append(position)
            elif outside.is_secret:
                # With no braces to go by, a value belongs to the last name before it.
                yield position
            if opening := STRING_START.match(text, position):
                # Its braces are not the object's, but it may hold JSON of its own.
                start, (end, position) = opening.end(), string_end(text, opening)
                if nesting and _VALUE_LABEL.search(lowered, start, end):
                    inner = _value_starts(text[start:end], lowered[start:end], keys, nesting - 1)
                    yield from (start + offset for offset in inner)
    for cut_off in opened[1:]:
        # express-validator gives the value before the name, which the cut may have taken.
        if cut_off.is_secret or (cut_off.has_message and not cut_off.has_name and text.endswith("…")):
            yield from cut_off.value_starts


def _is_secret_path(path: str, keys: Keys) -> bool:
    steps = _STEP.findall(path) if keys.may_be_in(path.lower()) else []
    return bool(steps) and (
        keys.is_secret(steps[-1], holds_a_string=True) or any(map(keys.is_secret, steps[:-1]))
    )


def _pydantic_inputs(text: str, keys: Keys) -> Iterator[Span]:
    """As text, an error has its field on one line and `input_value=` on the next."""
    position = 0
    for found in _PYDANTIC_INPUT.finditer(text):
        start, end = found.span(1)
        paths = _PYDANTIC_FIELD.findall(text, position, start)
        if paths and _is_secret_path(paths[-1], keys):
            if not is_harmless(text, (start, end)):
                yield start, end
        elif text.startswith("{", start) and (gap := text.find("...", start, end)) >= 0:
            # A long input loses its middle, and with it the key of what comes next.
            yield gap + len("..."), end
        position = found.end()
