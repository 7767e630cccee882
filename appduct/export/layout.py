"""What the two languages' printers share. Both break lines where their formatter would by default."""

import re
from abc import ABC, abstractmethod
from decimal import Decimal
from unicodedata import category, east_asian_width

from appduct.export.code import Statement, Test, Value

_SHORT_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}


class Language(ABC):
    line_width: int
    tab: str

    def __init__(self) -> None:
        # The imports and helpers that the lines so far have used.
        self.needs: set[str] = set()

    @abstractmethod
    def file(self, test: Test) -> str: ...

    @abstractmethod
    def statement(self, statement: Statement, indent: str) -> list[str]:
        """Its lines, without the indent that the first of them has."""

    @abstractmethod
    def flat(self, value: Value) -> str:
        """On one line. It holds a line break if the formatter would never leave it so."""

    @abstractmethod
    def broken(self, value: Value, indent: str, before: str, after: str) -> str:
        """Over several lines, as far as it can be. `before` is on its first, and `after` on its last."""

    def body(self, paragraphs: list[list[Statement]]) -> str:
        texts = ("\n".join(line for each in group for line in self._indented(each)) for group in paragraphs)
        # A statement may ask for an empty line where there is one already.
        return "\n\n".join(text.strip("\n") for text in texts if text)

    def _indented(self, statement: Statement) -> list[str]:
        return [line and self.tab + line for line in self.statement(statement, self.tab)]

    def fits(self, line: str) -> bool:
        return "\n" not in line and len(line) <= 2 * self.line_width and width(line) <= self.line_width

    def line(self, indent: str, before: str, value: Value, after: str = "") -> str:
        flat = before + self.flat(value) + after
        return flat if self.fits(indent + flat) else self.broken(value, indent, before, after)

    def one_to_a_line(self, indent: str, opening: str, items: list[tuple[str, Value]], closing: str) -> str:
        """Each item is what comes before a value, and that value."""
        inner = indent + self.tab
        lines = "".join(f"\n{inner}{self.line(inner, before, value, ',')}" for before, value in items)
        return f"{opening}{lines}\n{indent}{closing}"

    def string(self, text: str) -> str:
        quote = "'" if text.count('"') > text.count("'") else '"'
        return quote + self.visible(text.replace("\\", "\\\\").replace(quote, f"\\{quote}")) + quote

    def visible(self, text: str) -> str:
        """With an escape for each character that could end a line or mislead a reader."""
        if text.isprintable():
            return text
        return "".join(each if each.isprintable() else self._escape(each) for each in text)

    def _escape(self, character: str) -> str:
        if ord(character) > 0xFFFF:
            return self.astral_escape(character)
        return _SHORT_ESCAPES.get(character) or f"\\u{ord(character):04x}"

    @abstractmethod
    def astral_escape(self, character: str) -> str: ...


def number(value: int | float | Decimal) -> str:
    return re.sub(r"e\+?(-?)0*(?=\d)", r"e\1", str(value).lower()).replace("inf", "1e999")


def width(line: str) -> int:
    if line.isascii():
        return len(line)
    return sum(0 if category(each) == "Mn" else 1 + (east_asian_width(each) in "WF") for each in line)
