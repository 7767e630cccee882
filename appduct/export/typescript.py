"""Prints a test for Playwright Test, as prettier would format it."""

import re
from decimal import Decimal

from appduct.export import code
from appduct.export.code import Anything, Chain, Method, Pattern, Statement, Test, Value, Variable
from appduct.export.layout import Language, number, width

_HELPERS = {
    "secret": """function secret(name: string): string {
  const value = process.env[name];
  if (value === undefined) throw new Error(`Set ${name} for this test.`);
  return value;
}""",
    "isFetch": """/** A route also sees the requests for pages and scripts. */
function isFetch(route: Route, method = route.request().method()): boolean {
  const isData = ["fetch", "xhr"].includes(route.request().resourceType());
  return isData && route.request().method() === method;
}""",
}
# A shorter key keeps even a long string on its own line.
_LONG_KEY = len("abcde: ")


class TypeScript(Language):
    line_width, tab = 80, "  "

    def file(self, test: Test) -> str:
        self._client = "appductPage" if test.is_page else "app"
        opening: list[Statement] = [
            code.Let(name, Chain("").then("secret", name.upper())) for name in test.secrets
        ]
        self.needs |= {"secret"} if opening else set()
        if not test.is_page:
            opening.append(code.Do(Chain("").then("connect", test.alias), "app"))
        body = self.body([opening, *test.paragraphs])
        names = "expect, test" if "expect" in self.needs else "test"
        if test.is_page:
            imports = [f'import {{ {names} }} from "appduct/playwright";']
            imports[:0] = (
                ['import type { Route } from "@playwright/test";'] if "isFetch" in self.needs else []
            )
        else:
            imports = [
                f'import {{ {names} }} from "@playwright/test";',
                'import { connect } from "appduct/client";',
            ]
        fixtures = [name for name in ("page", "appductPage") if name in self.needs]
        start = f"test({self.string(test.title)}, async ("
        head = f"{start}{{ {', '.join(fixtures)} }}) => {{" if fixtures else f"{start}) => {{"
        if fixtures and not self.fits(head):
            head = "\n".join([f"{start}{{", *(f"{self.tab}{name}," for name in fixtures), "}) => {"])
        helpers = (helper for need, helper in _HELPERS.items() if need in self.needs)
        return "\n\n".join(["\n".join(imports), *helpers, f"{head}\n{body}\n}});\n"])

    def statement(self, statement: Statement, indent: str) -> list[str]:
        tab, inner = self.tab, indent + self.tab
        match statement:
            case code.Do(action, result):
                return [
                    self.line(indent, f"const {_camel(result)} = await " if result else "await ", action, ";")
                ]
            case code.Let(name, value):
                line = self.line(indent, f"const {_camel(name)} = ", value, ";")
                if "\n" in line or self.fits(indent + line):
                    return [line]
                return [f"const {_camel(name)} =", f"{tab}{self.flat(value)};"]
            case code.Equals(actual, expected):
                return [self.line(indent, "", code.expect(actual).then("to_equal", expected), ";")]
            case code.Fails(call, saying):
                return [self.line(indent, "await ", code.expect(call).then("rejects.to_throw", saying), ";")]
            case code.Route(url, method, delay_ms, answer):
                self.needs.add("isFetch")
                guard = self.flat(Chain("").then("is_fetch", Variable("route"), *filter(None, [method])))
                return [
                    f"await page.route({_camel(url)}, async (route) => {{",
                    f"{tab}if (!{guard}) return route.fallback();",
                    *(
                        [f"{tab}await new Promise((resolve) => setTimeout(resolve, {delay_ms}));"]
                        if delay_ms
                        else []
                    ),
                    tab + self.line(inner, "await ", answer, ";"),
                    "});",
                ]
            case code.AcceptDialog(text):
                return [f'page.once("dialog", (dialog) => dialog.accept({self.flat(text) if text else ""}));']
            case code.Comment(text):
                return [f"// {self.visible(text)}"]

    def flat(self, value: Value) -> str:
        match value:
            case str():
                return self.string(value)
            case None | bool():
                return {None: "null", True: "true", False: "false"}[value]
            case int() | float() | Decimal():
                return re.sub(r"\.0$", "", number(value))
            case list():
                return f"[{', '.join(map(self.flat, value))}]" + "\n" * _is_table(value)
            case dict():
                members = ", ".join(f"{self._key(key)}: {self.flat(each)}" for key, each in value.items())
                return f"{{ {members} }}" if value else "{}"
            case Variable(name, path, attribute):
                keys = [attribute, *path] if attribute else path
                return _camel(name) + "".join(
                    f".{key}" if _is_name(key) else f"[{self.flat(key)}]" for key in keys
                )
            case Anything(kind):
                return f"expect.any({kind.capitalize()})" if kind else "expect.anything()"
            case Pattern(source):
                return "/" + self.visible(source).replace("/", "\\/") + "/"
        assert isinstance(value, Chain)
        text = ".".join(filter(None, [self._start(value), *map(self._flat_method, value.methods)]))
        is_long = len(value.methods) > 2 and not all(_is_simple(_arguments(each)) for each in value.methods)
        return text + "\n" * is_long

    def broken(self, value: Value, indent: str, before: str, after: str) -> str:
        inner = indent + self.tab
        match value:
            case str() | Pattern() if after == "," and len(before) >= _LONG_KEY:
                return f"{before.rstrip()}\n{inner}{self.flat(value)},"
            case [_, _, *_] if all(type(each) in (int, float, Decimal) for each in value):
                lines = [inner]
                for each in map(self.flat, value):
                    if lines[-1] != inner and not self.fits(f"{lines[-1]}{each},"):
                        lines.append(inner)
                    lines[-1] += f"{each}, "
                return "\n".join([f"{before}[", *map(str.rstrip, lines), f"{indent}]{after}"])
            case list() if value:
                return self.one_to_a_line(indent, before + "[", [("", each) for each in value], "]" + after)
            case dict() if value:
                members = [(f"{self._key(key)}: ", each) for key, each in value.items()]
                return self.one_to_a_line(indent, before + "{", members, "}" + after)
            case Chain(start, [_, _, *_] as methods) if start:
                # A line for each call.
                ends = [""] * (len(methods) - 1) + [after]
                calls = (
                    self.line(inner, ".", Chain("", (m,)), end) for m, end in zip(methods, ends, strict=True)
                )
                return f"\n{inner}".join([before + self._start(value), *calls])
            case Chain(_, [first, last]):
                # Such as `expect(…).toEqual(…)`. The first call is broken only if the second cannot begin.
                head = f"{before}{self._flat_method(first)}."
                end = f"{_camel(last.name)}(" if _arguments(last) else self._flat_method(last) + after
                if not self.fits(indent + head + end):
                    head = self.one_to_a_line(indent, f"{before}expect(", [("", first.args[0])], ").")
                    opening, _, head = head.rpartition(f"\n{indent}")
                    return f"{opening}\n{indent}{self.line(indent, head, Chain('', (last,)), after)}"
                return self._broken_method(last, indent, head, after)
            case Chain(start, [method]):
                return self._broken_method(
                    method, indent, before + (start and f"{self._start(value)}."), after
                )
        return before + self.flat(value) + after

    def _broken_method(self, method: Method, indent: str, before: str, after: str) -> str:
        opening, arguments = f"{before}{_camel(method.name)}(", _arguments(method)
        if not arguments:
            return f"{opening}){after}"
        *others, last = arguments
        head = opening + "".join(f"{self.flat(each)}, " for each in others)
        if last and isinstance(last, list | dict) and (not others or self.fits(f"{indent}{head}{{")):
            return self.broken(last, indent, head, f"){after}")
        return self.one_to_a_line(indent, opening, [("", each) for each in arguments], f"){after}")

    def _start(self, chain: Chain) -> str:
        start = self._client if chain.start == "app" else chain.start
        self.needs.add(start or chain.methods[0].name)
        return start

    def _flat_method(self, method: Method) -> str:
        return f"{_camel(method.name)}({', '.join(map(self.flat, _arguments(method)))})"

    def _key(self, key: str) -> str:
        # Written plainly, this one would set the object's prototype.
        return '["__proto__"]' if key == "__proto__" else key if _is_name(key) else self.string(key)

    def astral_escape(self, character: str) -> str:
        pair = character.encode("utf-16-be").hex()
        return f"\\u{pair[:4]}\\u{pair[4:]}"


def _camel(name: str) -> str:
    return re.sub("_(.)", lambda found: found[1].upper(), name).replace("HaveUrl", "HaveURL")


def _is_name(key: str | int) -> bool:
    return isinstance(key, str) and key.replace("$", "_").isidentifier() and max(key) <= "\uffff"


def _arguments(method: Method) -> list[Value]:
    options = {_camel(name): value for name, value in method.options.items()}
    return [*method.args, *([options] if options else [])]


def _is_table(items: list[Value]) -> bool:
    """Prettier gives each row a line, however short."""
    return len(items) > 1 and all(
        isinstance(item, list | dict) and type(item) is type(items[0]) and len(item) > 1 for item in items
    )


def _is_simple(value: Value) -> bool:
    """Prettier keeps three calls on one line only if it finds their arguments simple."""
    if isinstance(value, list | dict):
        return all(map(_is_simple, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, Pattern) or width(value.source) <= 5
