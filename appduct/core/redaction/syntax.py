"""Finds where a value ends, in text that may be JSON, a `repr`, or either one inside a string."""

import re

Span = tuple[int, int]

QUOTE = r"""\\*+["'`]"""
JSON_STRING = r'"(?:[^"\\]++|\\.)*+"'
COLOUR = r"(?:\x1b|\\++u001b)\[[0-9;]{0,16}+m"
# White space, as itself or escaped, and a terminal's colours.
SPACE = rf"(?:\s|\\++[nrt]|{COLOUR})*+"

STRING_START = re.compile(r"""(?:[bur@](?=\\*+["']))?(\\*+)(["'`])""")
GROUP_START = re.compile(r"(?:[A-Za-z_.]{1,40}+(?:[ ](?=\{))?)?[\[{(]")
# A delimiter is part of a value, unless another key or the end of a string follows it.
BARE = re.compile(
    r"""(?:
        [^\s&;,"'`\\]
      | [&;,](?![\w.%\[\]-]{1,64}+[=:]|[\s"'\\]|\Z)
      | \\++(?![rn"'`])
      | (?<![=:])["'`](?=\w)
    )++""",
    re.X,
)
WORD_START = re.compile(r"(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-Fa-f]{2})|(?<=[a-z0-9])(?=[A-Z])")
_STRING_PARTS = re.compile(r"""(\\++)(["'`])?|(["'`])""")
# What follows a closing quote. JSON does not escape a single quote, so in a `repr` inside JSON an escaped
# one looks like one after a backslash. Only the space after a `repr`'s punctuation tells them apart.
_VALUE_ENDS = re.compile(rf"""(?<="){SPACE}[,:]|(?<!")[,:](?:\s|\\++n)|{SPACE}(?:[}}\])]++(?!\w)|\Z)""")
_GROUP_PARTS = re.compile(r"""\\++["'`]?|["'`\[\]{}()]""")


def lower(text: str) -> str:
    # Positions must not move, and this is the one letter whose lower case is longer.
    return text.replace("İ", "i").lower()


def delimited_value(text: str, start: int) -> Span | None:
    """The inside of the string at `start`, or the whole of the object, list or call there."""
    if opening := STRING_START.match(text, start):
        return opening.end(), string_end(text, opening)[0]
    if opening := GROUP_START.match(text, start):
        return start, bare_end(BARE, text, group_end(text, opening.end()))
    return None


def end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start


def bare_end(pattern: re.Pattern[str], text: str, start: int) -> int:
    """Brackets at the end belong to what is around the value."""
    return start + len(text[start : end_of(pattern, text, start)].rstrip(")]}"))


def string_end(text: str, opening: re.Match[str]) -> Span:
    """Where the closing quote is, with its backslashes. A string that was cut off ends with the text."""
    escapes, quote = len(opening[1]), opening[2]
    for part in _STRING_PARTS.finditer(text, opening.end()):
        if (part[2] or part[3]) == quote:
            found = len(part[1] or "")
            if found <= escapes:
                return part.span()
            # The value ends in backslashes of its own, or else it has an escaped quote.
            if found % (2 * escapes + 2) == escapes and _VALUE_ENDS.match(text, part.end()):
                return part.end() - escapes - 1, part.end()
    return len(text), len(text)


def group_end(text: str, position: int) -> int:
    """The end of an object, a list or a call's arguments, from just inside it."""
    depth = 1
    while depth and (part := _GROUP_PARTS.search(text, position)):
        if opening := STRING_START.match(text, part.start()):
            position = string_end(text, opening)[1]
        else:
            position = part.end()
            depth += (part[0] in "[{(") - (part[0] in "]})")
    return len(text) if depth else position
