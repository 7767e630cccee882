"""Finds secrets by the key, flag or label that comes before them."""

import re
import string
from collections.abc import Iterable, Iterator
from itertools import groupby

from appduct.core.redaction.harmless import HARMLESS_WORD, is_harmless, is_reason_for_failure
from appduct.core.redaction.syntax import (
    BARE,
    COLOUR,
    QUOTE,
    SPACE,
    STRING_START,
    WORD_START,
    Span,
    bare_end,
    delimited_value,
    end_of,
    lower,
)

# A key that ends with one of these names a secret. A space stands for any separator, or none.
_SECRET_KEYS = (
    "passwords?|passwd|pass phrase|pass code|secrets?|tokens?|credentials?|authorization|cookies?|jwt|bearer"
    "|api keys?|access key|account key|private key|secret key|signing key|encryption key|subscription key"
    "|session key|session id|sessid|signature|csrf|xsrf|card number|pin code"
)
# These are everyday words too, so they count only before `=` or a string.
_DOUBTFUL_KEYS = "auth|pass|pwd|pw|otp|cvv|cvc|sid|session"
# These count only in a URL. `appduct` is a pairing link's.
_QUERY_KEYS = ("key", "code", "sig", "ticket", "pin", "appduct")

_GAP = rf"(?:[ \t]|{COLOUR})*+"
_AFTER_KEY = rf"""
    (?:
        [ _-]?(?:confirm(?:ation)?|repeat(?:ed)?|retyped?|again|verify)
      | [_-]?(?:hash|digest|value|base|header|str(?:ing)?|input|raw|plain(?:text)?|new|old|current)
      | [_-]?[0-9]{{1,2}}
    )?
    (?:
        (?P<quoting>{QUOTE}(?:[ ]with[ ]value[ ]|:[ ]rejected[ ]value[ ]|[ ]\((?=`)))
      | (?:{QUOTE}|%22)?(?:\]|%5d)?{_GAP}(?P<sign>={{1,3}}>?|:=|:(?!:)|%3[ad]){_GAP}(?:\s++(?=["'\[{{]))?
      | (?P<listed>{QUOTE}(?:{COLOUR})?,{SPACE})(?=b?{QUOTE})
      | (?P<spaced>[ ](?:is[ ])?)
    )"""
# How far before a key its name, its quote and its indentation may begin.
_LOOK_BACK = 80
_NAME_CHARACTERS = string.ascii_lowercase + string.digits + "_-"
_COLOURS = re.compile(COLOUR)
_CONSTANT_KEY = re.compile(r"(?<=[A-Z0-9]_)KEY")

_PERCENT_ENCODED = re.compile(r"""(?:(?!%26|%2[cC]%22)[^\s&"'\\])++""")
_ITEM = r"""(?:[^\s;,"'\\]|(?<==)\\*+"[^"\n]{0,4096}+"(?!\w)|,(?=[^\s"'\\]))++"""
_COOKIES = re.compile(
    rf"{_ITEM}(?:(?:;[ ]?|,[ ](?=[\w.-]{{1,64}}+=))(?:(?i:expires)=\w{{3}},[\w :-]{{1,24}}GMT|{_ITEM}))*+"
)
_AUTH_SCHEME = re.compile(
    r"(?i:bearer|basic|digest|token|negotiate|ntlm|oauth|dpop|bot|api-?key|key|hawk|aws4[\w-]{0,32}+)[ ]++"
)
_HTTP_FAILURE = re.compile(r"[45][0-9][0-9][.,:]?")

# What may come after a key in a list: the name of another field, or of another header.
_FIELD_NAME = re.compile(rf"b?{QUOTE}[A-Za-z_-]{{1,64}}+[0-9]?{QUOTE}")
_HEADER_NAME = re.compile(
    rf"b?{QUOTE}(?:Accept|Authorization|Cookie|Date|Origin|[A-Z][a-z]{{0,16}}+(?:-[A-Z][a-z]{{1,16}}+)++){QUOTE}"
)

# What may come after a key and a space.
_RANDOM_LOOKING = re.compile(r"(?=[A-Za-z_+=-]{0,64}+[0-9])[\w+=-]{16}")
_NO_WORD = re.compile(
    r"""(?![0-9.]{1,12}+(?:m?s|[kKM]?B)\b|[0-9]{4}-[0-9]{2}-|[\w.+-]{1,64}+@[\w-]{1,64}+\.|[0-9]{3}\W)
    (?=[^\W\d]{0,64}+(?:[._-][^\W\d]{0,64}+){0,8}+(?:[0-9@#$%^&*]|[!?]\w))
    [\w!@#$%^&*?.+~-]{4,128}+(?![/=:(])""",
    re.X,
)
_ALL_THAT_IS_LEFT = re.compile(
    rf"""[\[{{](?:{SPACE}{QUOTE}|\s*+\w{{1,64}}+:) | {QUOTE}\w
      | (?!(?i:[a-z]{{2,16}}(?:ed|ing)|ok|set|reset|sent|found|valid|empty|ready|mismatch|match(?:es)?|refresh
            |changes?|update|check|success(?:ful)?|failure|present|exists)[.!…]*+$|[0-9]{{1,3}}$)
        (?![(</]|\S{{1,128}}?(?:://|:[0-9]++:[0-9]))\S{{1,128}}+$""",
    re.X | re.M,
)
_FIRST_COOKIE = re.compile(r"[\w.-]{1,64}+=")


class Keys:
    def __init__(self, more_keys: Iterable[str]) -> None:
        added = [" ".join(map(re.escape, words_of(key))) for key in more_keys]
        secret = _SECRET_KEYS.split("|")
        names = [*added, *secret, *_DOUBTFUL_KEYS.split("|")]
        self._added, self._secret = re.compile(_any_of(added)), re.compile(_any_of(secret))
        self._words = re.compile(_any_of([*names, "_key"]))
        self._keys = re.compile(f"(?P<key>{_any_of([*names, *_QUERY_KEYS])}){_AFTER_KEY}", re.X)

    def may_be_in(self, lowered: str) -> bool:
        return self._words.search(lowered) is not None

    def is_secret(self, name: str, *, holds_a_string: bool = False) -> bool:
        pair = f'{name}: "x"' if holds_a_string else f"{name}: x"
        return bool(self.secret_values(pair, lower(pair)))

    def secret_values(self, text: str, lowered: str) -> list[Span]:
        # Most texts have no key, and a search costs less than starting to read them.
        first = self._keys.search(lowered)
        return [value for _, value in self._read(text, lowered, first.start())] if first else []

    def secret_starts(self, text: str, lowered: str) -> set[int]:
        """Where each secret value of a JSON text begins, with its quote."""
        return {start for start, _ in self._read(text, lowered, 0, is_json=True)}

    def _read(
        self, text: str, lowered: str, start: int, *, is_json: bool = False
    ) -> Iterator[tuple[int, Span]]:
        read_to = 0
        for key in self._keys.finditer(lowered, start):
            # A key inside a JSON string is read with that string, so that its value cannot run past it.
            if is_json and not _ends_a_json_string(key):
                continue
            # The value before may have ended on this one's opening quote.
            if end_of(STRING_START, text, key.end()) < read_to or not self._names_a_secret(key, text):
                continue
            value = _value_after(key, text)
            if not self._is_plain_number(key, text[slice(*value)]) and not is_harmless(text, value):
                yield key.end(), value
            read_to = value[1]

    def _is_plain_number(self, key: re.Match[str], value: str) -> bool:
        """A count of tokens, or an HTTP status. A short secret, such as a card's code, may look like one."""
        if key["key"] == "tokens" and value.isdigit():
            return True
        is_status = (
            key["sign"] == ":" and _HTTP_FAILURE.fullmatch(value) and key.string.startswith(value, key.end())
        )
        return bool(is_status and self._secret.fullmatch(key["key"]))

    def _names_a_secret(self, key: re.Match[str], text: str) -> bool:
        word, start, sign = key["key"], key.start(), key["sign"]
        before = key.string[max(0, start - _LOOK_BACK) : start]
        is_word = WORD_START.match(text, start) is not None
        if not (
            self._secret.fullmatch(word)
            or (is_word and self._added.fullmatch(word))
            or (word == "key" and _CONSTANT_KEY.match(text, start))
            or (word == "pin" and before.endswith("debugger "))
        ):
            return is_word and _is_doubtful_secret(key, text, before)
        if sign and sign != ":":
            return True
        if not key["listed"] and before.endswith(("unexpected ", "/")):
            return False
        # What comes before the key's whole name: a space, a flag's dashes, or a quote.
        opener = before.rstrip(_NAME_CHARACTERS)
        if sign:
            return not (opener.endswith(" ") and is_reason_for_failure(opener, text, key.end()))
        if before.startswith("--", len(opener)):
            return not text.startswith("-", key.end())
        if key["listed"]:
            return _is_first_of_a_pair(key, text, opener, has_hyphen="-" in before[len(opener) :] + word)
        return bool(key["quoting"]) or _is_label(key, text, begins_line=opener[-1:] in ("", "\n"))


def words_of(key: str) -> list[str]:
    """`cardPin`, `card_pin` and `Card-PIN` are one key."""
    return re.findall(r"[^\W_]+", lower(re.sub("(?<=[a-z0-9])(?=[A-Z])", " ", key)))


def _any_of(keys: list[str]) -> str:
    """Grouped by first letter, which is quicker to search for. `secret key` is tried before `secret`."""
    ordered = sorted(filter(None, keys), key=lambda key: (key[0], -len(key)))
    groups = (
        f"{first}(?:{'|'.join(key[1:] for key in rest)})"
        for first, rest in groupby(ordered, lambda key: key[0])
    )
    return "|".join(groups).replace(" ", "[ _.-]?")


def _ends_a_json_string(key: re.Match[str]) -> bool:
    after = key.string[key.end("key") : key.end()]
    return '"' in after and "\\" not in after and not key["quoting"]


def _is_doubtful_secret(key: re.Match[str], text: str, before: str) -> bool:
    word, sign = key["key"], key["sign"]
    if word in _QUERY_KEYS:
        return sign in ("=", "%3d") and before.endswith(("?", "&", "#", "&amp;", "%3f", "%26"))
    if sign:
        return sign != ":" or STRING_START.match(text, key.end()) is not None
    is_label = key["spaced"] and word not in ("auth", "session") and before[-1:] in ("", "\n")
    return bool(is_label and _NO_WORD.match(text, key.end()))


def _is_first_of_a_pair(key: re.Match[str], text: str, opener: str, *, has_hyphen: bool) -> bool:
    """Node's `rawHeaders` has names and values in one flat list. A list of names alone must stay."""
    if not opener.endswith(("'", '"', "`")):
        return False
    previous = _COLOURS.sub("", opener).rstrip("\"'`\\bn \n")[-1:]
    if previous != ",":
        return previous in ("(", "[")
    is_header = (
        has_hyphen or key["key"] in ("cookie", "authorization", "apikey") or text[key.start()].isupper()
    )
    return not (_HEADER_NAME if is_header else _FIELD_NAME).match(text, key.end())


def _is_label(key: re.Match[str], text: str, *, begins_line: bool) -> bool:
    """`console.log("password", password)` puts only a space between the two, as a sentence does."""
    start = key.end()
    if _RANDOM_LOOKING.match(text, start) or _NO_WORD.match(text, start):
        return True
    if key["key"].startswith("cookie") and _FIRST_COOKIE.match(text, start):
        return True
    return begins_line and key["spaced"] == " " and _ALL_THAT_IS_LEFT.match(text, start) is not None


def _value_after(key: re.Match[str], text: str) -> Span:
    start, word = key.end(), key["key"]
    if key["sign"] in ("%3a", "%3d") and not STRING_START.match(text, start):
        return start, end_of(_PERCENT_ENCODED, text, start)
    if value := delimited_value(text, start):
        return value
    if scheme := _AUTH_SCHEME.match(text, start):
        return scheme.end(), bare_end(_COOKIES, text, scheme.end())
    if word == "authorization" and key["sign"] == ":":
        # The first word may be a scheme that is not known here.
        end = bare_end(_COOKIES, text, start)
        is_scheme = text[start:end].replace("-", "").isalpha() and not HARMLESS_WORD.fullmatch(
            text, start, end
        )
        return start, bare_end(_COOKIES, text, end + 1) if is_scheme and text.startswith(" ", end) else end
    # In an address, `&` ends a cookie as it does any other value.
    is_header = word.startswith("cookie") and not text.endswith(("?", "&"), 0, key.start())
    return start, bare_end(_COOKIES if is_header else BARE, text, start)
