"""Prints a test for pytest, as ruff would format it."""

import re
from decimal import Decimal

from appduct.export import code
from appduct.export.code import Anything, Chain, Method, Pattern, Statement, Test, Value, Variable
from appduct.export.layout import Language, number
from appduct.export.patterns import escape

_LONGEST_NAME = 48
# In isort's sections.
_IMPORTS = [
    {"os": "import os", "re": "import re", "ANY": "from unittest.mock import ANY"},
    {
        "pytest": "import pytest",
        "ToolFailedError": "from appduct.client import ToolFailedError",
        "expect": "from playwright.sync_api import expect",
    },
]
_HELPERS = {
    "AnyOf": '''class AnyOf:
    """Equals any value of these types, for what differs from run to run."""

    def __init__(self, *types):
        self.types = types

    def __eq__(self, other):
        return type(other) in self.types

    def __repr__(self):
        return f"<any {self.types[0].__name__}>"''',
    "is_fetch": '''def is_fetch(route, method=None):
    """A route also sees the requests for pages and scripts."""
    request = route.request
    is_data = request.resource_type in ("fetch", "xhr")
    return is_data and method in (None, request.method)''',
}


class Python(Language):
    line_width, tab = 88, "    "

    def file(self, test: Test) -> str:
        self._client = "appduct_page" if test.is_page else "appduct_app"
        secrets = [f'    {name} = os.environ["{name.upper()}"]\n' for name in test.secrets]
        self.needs |= {"os"} if secrets else set()
        body = self.body(test.paragraphs)
        if "delay" in self.needs:
            body += '\n\n    page.unroute_all(behavior="ignoreErrors")'
        name = "_".join(re.findall("[a-z0-9]+", test.title.lower()))[:_LONGEST_NAME].rstrip("_")
        fixtures = f"page, {self._client}" if test.is_page else self._client
        function = f"def test_{name}({fixtures}):\n" + "\n".join(filter(None, ["".join(secrets), body]))
        sections = ("\n".join(line for need, line in each.items() if need in self.needs) for each in _IMPORTS)
        helpers = (helper for need, helper in _HELPERS.items() if need in self.needs)
        return "\n\n\n".join(filter(None, ["\n\n".join(filter(None, sections)), *helpers, function])) + "\n"

    def statement(self, statement: Statement, indent: str) -> list[str]:
        tab, inner = self.tab, indent + self.tab
        match statement:
            case code.Do(action, result):
                return [self.line(indent, f"{result} = " if result else "", action)]
            case code.Let(name, value):
                line = self.line(indent, f"{name} = ", value)
                if (
                    isinstance(value, str)
                    and not self.fits(indent + line)
                    and self.fits(inner + self.flat(value))
                ):
                    return [f"{name} = (", tab + self.flat(value), ")"]
                return [line]
            case code.Equals(actual, expected):
                return self._assertion(self.flat(actual), expected, indent)
            case code.Fails(call, saying):
                self.needs |= {"pytest", "ToolFailedError"}
                raises = Chain("pytest").then(
                    "raises", Variable("ToolFailedError"), match=_Raw(escape(saying))
                )
                return [self.line(indent, "with ", raises, ":"), tab + self.line(inner, "", call)]
            case code.Route(url, method, delay_ms, answer):
                self.needs |= {"is_fetch", "delay"} if delay_ms else {"is_fetch"}
                handler = f"handle_{url}"
                guard = Chain("").then("is_fetch", Variable("route"), *filter(None, [method]))
                return [
                    "",
                    f"def {handler}(route):",
                    tab + self.line(inner, "if not ", guard, ":"),
                    f"{tab * 2}return route.fallback()",
                    *([f"{tab}page.wait_for_timeout({delay_ms})"] if delay_ms else []),
                    tab + self.line(inner, "return ", answer),
                    "",
                    self.line(indent, "", code.PAGE.then("route", Variable(url), Variable(handler))),
                ]
            case code.AcceptDialog(text):
                return [
                    f'page.once("dialog", lambda dialog: dialog.accept({self.flat(text) if text else ""}))'
                ]
            case code.Comment(text):
                return [f"# {self.visible(text)}"]

    def _assertion(self, actual: str, expected: Value, indent: str) -> list[str]:
        operator = "is" if expected is None or isinstance(expected, bool) else "=="
        line = self.line(indent, f"assert {actual} {operator} ", expected)
        if "\n" in line or self.fits(indent + line):
            return [line]
        halves = [self.tab + actual, f"{self.tab}{operator} {self.flat(expected)}"]
        whole = f"{halves[0]} {halves[1].lstrip()}"
        return ["assert (", *([whole] if self.fits(indent + whole) else halves), ")"]

    def flat(self, value: Value) -> str:
        match value := self._lowered(value):
            case _Raw():
                # A raw string cannot escape a quote, but a pattern can spell one.
                quote = "'" if '"' in value and "'" not in value else '"'
                source = self.visible(value).replace(quote, r"\x22")
                return "r" * ("\\" in source) + quote + source + quote
            case str():
                return self.string(value)
            case None | bool():
                return str(value)
            case int() | float() | Decimal():
                return number(value)
            case list():
                return f"[{', '.join(map(self.flat, value))}]"
            case dict():
                return (
                    "{"
                    + ", ".join(f"{self.string(key)}: {self.flat(each)}" for key, each in value.items())
                    + "}"
                )
            case Variable(name, path, attribute):
                return ".".join(filter(None, [name, attribute])) + "".join(
                    f"[{self.flat(key)}]" for key in path
                )
        assert isinstance(value, Chain)
        return self._start(value) + ".".join(map(self._flat_method, value.methods))

    def broken(self, value: Value, indent: str, before: str, after: str) -> str:
        match value := self._lowered(value):
            case list() if value:
                return self.one_to_a_line(indent, before + "[", [("", each) for each in value], "]" + after)
            case dict() if value:
                members = [(f"{self.string(key)}: ", each) for key, each in value.items()]
                return self.one_to_a_line(indent, before + "{", members, "}" + after)
            case Chain(methods=methods) if after == "," and len(methods) > 2:
                # Inside brackets, a long chain has a line for each call.
                first = self.line(indent, before, Chain(value.start, methods[:1]))
                ends = [""] * (len(methods) - 2) + [after]
                rest = (
                    self.line(indent, ".", Chain("", (m,)), end)
                    for m, end in zip(methods[1:], ends, strict=True)
                )
                return f"\n{indent}".join([first, *rest])
            case Chain():
                return self._broken_chain(value, indent, before, after)
        return before + self.flat(value) + after

    def _broken_chain(self, chain: Chain, indent: str, before: str, after: str) -> str:
        """Each call stays on its line if that fits up to the next place where it could break."""
        text = before + self._start(chain)
        for index, method in enumerate(chain.methods):
            text += "." * bool(index)
            flat, following = self._flat_method(method), ""
            for later in chain.methods[index + 1 :]:
                if later.args or later.options:
                    following += f".{later.name}("
                    break
                following += f".{self._flat_method(later)}"
            else:
                following += after
            line = text.rpartition("\n")[2] if "\n" in text else indent + text
            if self.fits(line + flat + following) or not _arguments(method):
                text += flat
            else:
                text += self.one_to_a_line(indent, f"{method.name}(", _arguments(method), ")")
        return text + after

    def _start(self, chain: Chain) -> str:
        if chain.methods[0].name == "expect":
            self.needs.add("expect")
        return chain.start and f"{self._client if chain.start == 'app' else chain.start}."

    def _flat_method(self, method: Method) -> str:
        if method.name == "first":
            return "first"
        name = "continue_" if method.name == "continue" else method.name
        return f"{name}({', '.join(before + self.flat(each) for before, each in _arguments(method))})"

    def _lowered(self, value: Value) -> Value:
        """As the calls and names that Python has for it."""
        match value:
            case Pattern(source):
                self.needs.add("re")
                return Chain("re").then("compile", _Raw(source))
            case Anything(None):
                self.needs.add("ANY")
                return Variable("ANY")
            case Anything(kind):
                self.needs.add("AnyOf")
                return Chain("").then(
                    "AnyOf", *map(Variable, ["str"] if kind == "string" else ["int", "float"])
                )
        return value

    def astral_escape(self, character: str) -> str:
        return f"\\U{ord(character):08x}"


class _Raw(str):
    """A pattern's source."""


def _arguments(method: Method) -> list[tuple[str, Value]]:
    return [
        *(("", each) for each in method.args),
        *((f"{key}=", each) for key, each in method.options.items()),
    ]
