"""Tells what will be the same in the next run from what will not: times, generated ids and secrets."""

import re
import time
from collections import Counter
from collections.abc import Iterator

from appduct.core.redaction import REDACTED, words_of
from appduct.export.code import Anything, Value, Variable

Path = tuple[str | int, ...]

_ID_WORDS = {"id", "ids", "uuid", "guid", "nonce", "etag"}
_TIME_WORDS = {"at", "ts", "time", "timestamp", "date", "now", "duration", "elapsed", "latency", "uptime"}
_UNITS = {"ms", "s", "seconds", "millis"}
# A UUID, a long hex number, a ULID, a date with its time, and a time with its seconds.
_SHAPES = (
    r"\b(?:[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|(?=[0-9]*[a-f])[0-9a-f]{16,}|[0-7][0-9A-HJKMNP-TV-Z]{25}"
    r"|\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:?\d\d)?|\d\d?:\d\d:\d\d(?:\s[AP]M)?)\b"
)
# What stands in for a secret, for a password on the screen, and for an image.
_HIDDEN = rf"{re.escape(REDACTED)}|•••|^\[\d+ bytes\]$"
_PART = re.compile(rf"(?P<varies>{_HIDDEN}|{_SHAPES})|[\w-]+")
_YEAR_SECONDS = 365 * 86400
_LONGEST_NAME = 24


class Names:
    """Variables' names. Each has at least two words, so none is a keyword."""

    def __init__(self) -> None:
        self._uses = Counter(["appduct_page", "appduct_app", "is_fetch"])

    def new(self, text: str, noun: str) -> str:
        words = re.findall("[a-z]+", "_".join(words_of(text))[:_LONGEST_NAME]) or ["the"]
        name = "_".join(words if len(words) > 1 else [*words, noun])
        self._uses[name] += 1
        return name if self._uses[name] == 1 else f"{name}_{self._uses[name]}"


class Values:
    """Give it a recording's values in their order."""

    def __init__(self, names: Names, recorded_at_ms: float) -> None:
        self._names, self._now = names, recorded_at_ms / 1000
        self._today = time.strftime("%Y-%m-%d", time.gmtime(self._now))
        # What the caller chose comes back the same, whatever it looks like.
        self._given: set[object] = set()
        self._generated: set[str] = set()
        # Where the app first gave each generated value, and last gave a secret under each key.
        self._sources: dict[object, Variable] = {}
        self.secrets: list[str] = []
        # The variables that an argument was taken from.
        self.used: set[str] = set()

    def learn(self, value: Value, variable: Variable) -> None:
        """Of a result or a payload, which that variable holds."""
        for path, leaf in _leaves(value, ()):
            key = _key_of(path)
            if leaf == REDACTED:
                self._sources[REDACTED, key] = Variable(variable.name, path, variable.attribute)
            elif self._is_generated(leaf, key):
                source = Variable(variable.name, path, variable.attribute)
                if isinstance(leaf, str) and not leaf.isdigit():
                    self._sources.setdefault(leaf, source)
                # A number is the same id only under a key that says so, as `todoId` does for `add_todo`.
                owners = [*words_of(variable.name), *(w for each in path for w in words_of(str(each)))]
                for spelling in [key, *(f"{word.rstrip('s')} id" for word in owners if key == "id")]:
                    self._sources.setdefault((leaf, spelling), source)
                if len(str(leaf)) > 2:
                    self._generated.add(str(leaf))

    def argument(self, value: Value, key: str = "") -> Value:
        if isinstance(value, dict):
            return {name: self.argument(each, _key_of((name,))) for name, each in value.items()}
        if isinstance(value, list):
            return [self.argument(each, key) for each in value]
        if source := self._sources.get(value) or self._sources.get((value, key)):
            self.used.add(source.name)
            return source
        if isinstance(value, str) and REDACTED in value:
            # Two secrets under one key may differ, as a wrong password and the right one do.
            self.secrets.append(self._names.new(f"test {key}", "secret"))
            return Variable(self.secrets[-1])
        self._given.add(value if isinstance(value, str) else (value, key))
        return value

    def expected(self, value: Value, key: str = "") -> Value:
        if isinstance(value, dict):
            if any(len(self.fixed_parts(name)) > 1 for name in value):
                return Anything(None)
            is_image = value.get("type") == "image" and isinstance(value.get("data"), str)
            members = {name: self.expected(each, _key_of((name,))) for name, each in value.items()}
            return members | {"data": Anything("string")} if is_image else members
        if isinstance(value, list):
            return [self.expected(each, key) for each in value]
        if value == REDACTED:
            return Anything(None)
        if self._is_generated(value, key) or (isinstance(value, str) and len(self.fixed_parts(value)) > 1):
            return Anything("string" if isinstance(value, str) else "number")
        return value

    def fixed_parts(self, text: str) -> list[str]:
        """The text around whatever in it will differ in the next run."""
        parts, position = [], 0
        for found in _PART.finditer(text) if text not in self._given else ():
            word = found[0]
            if (
                found["varies"] or word in self._generated or word == self._today
            ) and word not in self._given:
                parts.append(text[position : found.start()])
                position = found.end()
        return [*parts, text[position:]]

    def _is_generated(self, value: Value, key: str) -> bool:
        if value is None or isinstance(value, bool) or value in self._given or (value, key) in self._given:
            return False
        words = key.split()
        last = next((word for word in reversed(words) if word not in _UNITS), "")
        is_named_so = last in _ID_WORDS or last in _TIME_WORDS
        if isinstance(value, str):
            # An id such as "green-tea" was chosen by a person.
            looks_random = re.search(r"\d|^(?=.*[a-z])(?=.+[A-Z])[\w-]{8,}$", value)
            return bool((is_named_so and looks_random) or re.fullmatch(_SHAPES, value))
        # Unix time, in ms. In seconds it could as well be a price.
        is_now = isinstance(value, int | float) and abs(value - int(self._now) * 1000) < _YEAR_SECONDS * 1000
        return is_named_so or is_now


def _key_of(path: Path) -> str:
    """The innermost key, as words."""
    return " ".join(words_of(next((key for key in reversed(path) if isinstance(key, str)), "")))


def _leaves(value: Value, path: Path) -> Iterator[tuple[Path, Value]]:
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(each, (*path, key))
    else:
        yield path, value
