"""Playwright's own steps for what the built-in tools did in a page."""

import json
import re
from contextlib import suppress
from typing import Any

from appduct.export.code import (
    PAGE,
    AcceptDialog,
    Chain,
    Comment,
    Do,
    Let,
    Route,
    Statement,
    Variable,
    expect,
)
from appduct.export.locators import CONTROLS, FIELDS, Locators, Node, parse_node
from appduct.export.patterns import url_pattern
from appduct.export.values import Names, Values
from appduct.protocol.text import quoted

VERBS = ("click", "fill", "select", "press", "hover", "scroll", "goto", "wait", "gone")
_MOST_ASSERTIONS = 6
_PLAYWRIGHT_WAIT_MS = 5000
_FAR = 100_000
_SCROLLS = {"up": (0, -600), "down": (0, 600), "left": (-600, 0), "right": (600, 0)}
_SCROLLS |= {"top": (0, -_FAR), "bottom": (0, _FAR)}
# `act` takes these in any case, and Playwright only so.
_KEYS = {
    name.lower(): name for name in ["PageUp", "PageDown", "ArrowLeft", "ArrowUp", "ArrowRight", "ArrowDown"]
} | {"ctrl": "Control", "cmd": "Meta"}
_STATES = {"checked": "to_be_checked", "disabled": "to_be_disabled"}


class Browser:
    def __init__(self, names: Names, values: Values) -> None:
        self._names, self._values, self._locators = names, values, Locators(values)
        # The variable of each mocked `url`, and the routes that are on.
        self._urls: dict[str, str] = {}
        self._routes: list[Route] = []

    def see(self, outline: list[str]) -> None:
        for line in outline:
            self._locators.see(
                parse_node(line.lstrip().removeprefix("+ ").removeprefix("- ").removeprefix("~ "))
            )

    def step(self, step: dict[str, Any]) -> list[Statement]:
        verb = next(verb for verb in VERBS if verb in step)
        argument: str = step[verb]
        if verb == "goto":
            return [self.goto(argument)]
        takes_on = verb == "press" or (verb == "scroll" and argument in _SCROLLS)
        target = step.get("on") if takes_on else argument
        locator = self._locators.target(target, is_field=verb in ("fill", "select")) if target else None
        if target and not locator:
            return [Comment(f"Playwright has no locator for this step: {verb} {quoted(target)}.")]
        statements: list[Statement] = []
        if step.get("accept"):
            answer = None
            if "text" in step and verb != "fill":
                answer = Variable(self._names.new("answer", "text"))
                statements.append(Let(answer.name, self._values.argument(step["text"], "answer")))
            statements.append(AcceptDialog(answer))
        if verb == "press":
            actions = [(locator or Chain("page.keyboard")).then("press", _key(argument))]
        elif takes_on:
            actions = [locator.then("hover")] if locator else []
            actions.append(Chain("page.mouse").then("wheel", *_SCROLLS[argument]))
        else:
            assert locator
            actions = self._actions(verb, step, locator)
        return [*statements, *map(Do, actions)]

    def goto(self, address: str) -> Do:
        return Do(PAGE.then("goto", self._values.argument(address, "address")))

    def _actions(self, verb: str, step: dict[str, Any], locator: Chain) -> list[Chain]:
        last_part = step[verb].rpartition(" > ")[2]
        match verb:
            case "fill":
                return [locator.then("fill", self._values.argument(step["text"], parse_node(last_part).name))]
            case "select":
                seen = self._locators.meant(last_part)
                if seen and "options: " not in seen.states:
                    # Not the browser's own list, so it is opened and its option is clicked.
                    option = self._locators.target(f"option {step['option']}") or locator
                    is_open = seen.role == "listbox"
                    return [each.then("click") for each in ([option] if is_open else [locator, option])]
                return [locator.then("select_option", self._values.argument(step["option"], "option"))]
            case "wait" | "gone":
                timeout = step.get("timeoutMs", 0)
                options = {"timeout": timeout} if timeout > _PLAYWRIGHT_WAIT_MS else {}
                return [_check(locator, "to_be_visible" if verb == "wait" else "to_be_hidden", **options)]
        return [locator.then("scroll_into_view_if_needed" if verb == "scroll" else verb)]

    def appeared(self, changed: list[str], steps: list[dict[str, Any]]) -> list[Statement]:
        """Asserts the first few lines of an `act`'s answer that say something new."""
        self.see(changed)
        typed = [step["text"] for step in steps if "fill" in step]
        checks: list[tuple[bool, Chain]] = []
        # How deep the added line is that this one lies in.
        added_at: int | None = None
        for line in changed:
            text = line.lstrip()
            depth, mark = len(line) - len(text), text[0] if text[:2] in ("+ ", "- ", "~ ") else ""
            if added_at is None or depth <= added_at:
                added_at = depth if mark == "+" else None
            node = parse_node(text[2:] if mark else text)
            if node.name and (added_at is not None or mark == "~") and (locator := self._locators.node(node)):
                check = _check(locator, "to_be_visible")
                if mark == "~" and node.role in CONTROLS:
                    checks += ((False, each) for each in self._state_checks(node, locator, typed))
                elif (node.role in CONTROLS, check) not in checks:
                    checks.append((node.role in CONTROLS, check))
            if len(checks) > 8 * _MOST_ASSERTIONS:
                break
        # What the page says comes before what it offers.
        checks.sort(key=lambda each: each[0])
        return [Do(check) for _, check in checks[:_MOST_ASSERTIONS]]

    def _state_checks(self, node: Node, locator: Chain, typed: list[str]) -> list[Chain]:
        checks = [
            _check(locator, check) for state, check in _STATES.items() if state in node.states.split(", ")
        ]
        value = node.value
        is_field = node.role in FIELDS - {"combobox", "slider"}
        if is_field and value and value not in typed and not re.search("[…⏎]", value):
            expected = self._values.expected(value)
            checks += [_check(locator, "to_have_value", value)] if expected == value else []
        return checks

    def mock(self, asked: dict[str, Any]) -> list[Statement]:
        url, method = asked.get("url"), asked.get("method", "").upper() or None
        if asked.get("clear"):
            return self._clear(url, method)
        if url is None:
            return []
        statements: list[Statement] = []
        if url not in self._urls:
            self._urls[url] = self._names.new(url.rpartition("://")[2], "url")
            statements.append(Let(self._urls[url], url_pattern(url.replace("[redacted]", "*"))))
        route = Route(self._urls[url], method, asked.get("delayMs"), self._answer(asked))
        self._routes.append(route)
        return [*statements, route]

    def _answer(self, asked: dict[str, Any]) -> Chain:
        route = Chain("route")
        if asked.get("fail"):
            return route.then("abort")
        if "status" not in asked and "body" not in asked:
            return route.then("continue")
        options = {"status": asked["status"]} if "status" in asked else {}
        if "body" in asked:
            body = asked["body"]
            if isinstance(body, str) and body.lstrip()[:1] in ("[", "{"):
                with suppress(ValueError):
                    body = json.loads(body, parse_constant=int)
            if body is None:
                options |= {"body": "null", "content_type": "application/json"}
            else:
                options["body" if isinstance(body, str) else "json"] = self._values.argument(body, "body")
        return route.then("fulfill", **options)

    def _clear(self, url: str | None, method: str | None) -> list[Statement]:
        def ends(route: Route) -> bool:
            return (url is None or route.url == self._urls.get(url)) and method in (None, route.method)

        ended = dict.fromkeys(route.url for route in self._routes if ends(route))
        self._routes = [route for route in self._routes if not ends(route)]
        # That ends the routes for the address's other methods too, so they are set again.
        again = [route for route in self._routes if route.url in ended]
        return [*(Do(PAGE.then("unroute", Variable(name))) for name in ended), *again]


def _check(locator: Chain, assertion: str, /, *args: object, **options: object) -> Chain:
    # The same text may well be on the screen twice.
    one = locator if locator.methods[-1].name == "nth" else locator.then("first")
    return expect(one).then(assertion, *args, **options)


def _key(given: str) -> str:
    parts = re.split(r"\+(?!$)", given)
    return "+".join(part if len(part) == 1 else _KEYS.get(part.lower(), part.capitalize()) for part in parts)
