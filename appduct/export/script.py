"""Works out a test's steps from what happened to one app."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from appduct.control.rawjson import decode
from appduct.export.browser import VERBS, Browser
from appduct.export.code import (
    PAGE,
    Chain,
    Comment,
    Do,
    Equals,
    Fails,
    Pattern,
    Statement,
    Test,
    Value,
    Variable,
    expect,
)
from appduct.export.locators import parse_node
from appduct.export.patterns import escape
from appduct.export.values import Names, Values
from appduct.protocol.contract import (
    CallEntry,
    EventEntry,
    GapEntry,
    LoggedEntry,
    RelaunchEntry,
    TimelineEntry,
)
from appduct.protocol.errors import AppductError
from appduct.protocol.glob import Glob
from appduct.protocol.text import quoted

APP = Chain("app")
# What comes later than this after a call is taken for someone else's doing, unless the caller waited for it.
_EVENT_MS, _NAVIGATION_MS = 5000, 1500
# More events of one name than this are a stream, whose length depends on timing.
_MOST_ALIKE = 3
_TITLE_LENGTH = 34
# The caller's own mistakes say nothing about the app.
_NEVER_RAN = ("tool_not_found", "tool_input_validation_error")


@dataclass
class App:
    alias: str
    is_page: bool
    # Where a page was when the range began.
    address: str
    # For each tool that it has now.
    is_read_only: dict[str, bool] = field(default_factory=dict)


@dataclass
class _Step:
    """A call, and what came until the next."""

    call: CallEntry | None
    following: list[TimelineEntry] = field(default_factory=list)

    def caused(self, entry: TimelineEntry, within_ms: int) -> bool:
        time = entry.received_at if isinstance(entry, EventEntry) else entry.ts
        return self.call is not None and time <= self.call.ts + self.call.duration_ms + within_ms


def address_in(entry: TimelineEntry) -> str | None:
    """Where a page says that it now is."""
    if not (isinstance(entry, LoggedEntry) and entry.name == "navigation"):
        return None
    found = re.fullmatch("(?:Loaded|Went to) (/.*)", entry.message)
    return found[1] if found else None


def plan_test(app: App, entries: list[TimelineEntry]) -> Test:
    planner = _Planner(app, set())
    test = planner.plan(entries)
    # A call that only looked is needed after all, if a later one used an id from it.
    if needed := {call for name, call in planner.looks.items() if name in planner.values.used}:
        return _Planner(app, needed).plan(entries)
    return test


class _Planner:
    def __init__(self, app: App, needed: set[tuple[str, str]]) -> None:
        self._app, self._needed, self._names = app, needed, Names()
        self._titles: list[str] = []
        # The events of each name that a wait would give before a new one.
        self._untaken = Counter[str]()
        # The calls that were left out, by the variable that each would have had.
        self.looks: dict[str, tuple[str, str]] = {}

    def plan(self, entries: list[TimelineEntry]) -> Test:
        self.values = Values(self._names, entries[0].ts)
        self._browser = Browser(self._names, self.values)
        start, *steps = self._steps(entries)
        unasked = Counter(each.name for each in start.following if isinstance(each, EventEntry))
        self._streams = {name for name, count in unasked.items() if count > _MOST_ALIKE}
        paragraphs = [self._opening(start), *map(self._paragraph, steps)]
        if not self._titles:
            message = "Each call in this range only looked or did not run, so there is no test to write."
            raise AppductError("invalid_request", message)
        titles = list(accumulate(list(dict.fromkeys(self._titles))[:_TITLE_LENGTH], "{}, {}".format))
        title = max((each for each in titles if len(each) <= _TITLE_LENGTH), key=len, default=titles[0])
        return Test(self._app.alias, self._app.is_page, title, self.values.secrets, paragraphs)

    def _steps(self, entries: list[TimelineEntry]) -> list[_Step]:
        steps = [_Step(None)]
        for entry in entries:
            if isinstance(entry, CallEntry) and not self._is_left_out(entry):
                steps.append(_Step(entry))
            else:
                steps[-1].following.append(entry)
        return steps

    def _is_left_out(self, call: CallEntry) -> bool:
        if call.outcome == "denied" or (call.error and call.error.type in _NEVER_RAN):
            return True
        only_looked = self._app.is_read_only.get(call.name, call.name in ("screen", "requests"))
        return only_looked and (call.session_id, call.call_id) not in self._needed

    def _opening(self, start: _Step) -> list[Statement]:
        address = self._app.address
        statements: list[Statement] = []
        for entry in start.following:
            if isinstance(entry, RelaunchEntry):
                self._untaken.clear()
            else:
                address = address_in(entry) or address
                statements += self._aside(entry)
        return [*statements, self._browser.goto(address)] if self._app.is_page else statements

    def _paragraph(self, step: _Step) -> list[Statement]:
        call = step.call
        assert call
        events = self._events_of(step)
        args, result = decode(call.args), decode(call.result)
        is_builtin = self._app.is_page and isinstance(result, dict | None) and _is_builtin(call.name, args)
        statements: list[Statement] = []
        if call.outcome != "ok" and not (call.error and call.error.type == "tool_execution_error"):
            how = call.error.type if call.error else "no answer yet"
            statements.append(Comment(f"A call of {quoted(call.name)} is left out: it had {quoted(how)}."))
            events = []
        elif call.error and call.name == "act" and "No step ran." in call.error.message:
            statements.append(_failed_step(call.error.message))
            events = []
        elif is_builtin:
            statements += self._catching_up(events)
            statements += self._builtin(call, args, result or {})
        else:
            self._untaken.clear()
            if re.search(rb'"data":"\[\d+ bytes\]"', bytes(call.args)):
                statements.append(Comment("This call had an image, which `appduct export --images` keeps."))
            statements += self._call(call, args, result)
        # Ids are learnt first, since the screen or the result may show one that only an event names.
        named = [(event, self._learn_event(event)) for event in events]
        if is_builtin and isinstance(result, dict) and call.name == "act":
            checks = self._browser.appeared(result.get("changed", []), args["steps"])
            # A last step that waited for something has asserted it already.
            statements += [each for each in checks if each not in statements[-1:]]
        statements = [self._matched(each) for each in statements]
        return [*statements, *self._waits(named), *self._aftermath(step, {event.seq for event in events})]

    def _matched(self, statement: Statement) -> Statement:
        if isinstance(statement, Equals):
            return Equals(statement.actual, self.values.expected(statement.expected))
        return statement

    def _call(self, call: CallEntry, args: Value, result: Value) -> list[Statement]:
        self._titles.append(call.name)
        action = APP.then("call", call.name, *([self.values.argument(args)] if args else []))
        if call.error:
            parts = self.values.fixed_parts(call.error.message.partition("\n")[0])
            return [Fails(action, max(parts, key=len).strip() or call.error.type)]
        if result is None:
            return [Do(action)]
        variable = Variable(self._names.new(call.name, "result"))
        self.values.learn(result, variable)
        is_a_look = (call.session_id, call.call_id) in self._needed
        return [Do(action, variable.name), *([] if is_a_look else [Equals(variable, result)])]

    def _builtin(self, call: CallEntry, args: dict[str, Any], result: dict[str, Any]) -> list[Statement]:
        if call.name == "reload":
            return [Do(PAGE.then("reload"))]
        if call.name == "mock":
            return [] if call.error else self._browser.mock(args)
        steps, statements = args["steps"], list[Statement]()
        ran, failure = len(steps), list[Statement]()
        if call.error:
            failed = re.match(r"Step (\d+) \(", call.error.message)
            ran = int(failed[1]) - 1 if failed else 0
            failure.append(_failed_step(call.error.message))
        elif cut_short := re.search(r"Only (\d+) of \d+ steps ran", str(result.get("notes"))):
            ran = int(cut_short[1])
        # A target may be known only from the change that shows it.
        self._browser.see(result.get("changed", []))
        for step in steps[:ran]:
            statements += self._browser.step(step)
            verb = next(verb for verb in VERBS if verb in step)
            name = parse_node(step[verb].rpartition(" > ")[2]).name
            self._titles.append(f"{verb} {name}"[:_TITLE_LENGTH].strip())
        return [*statements, *failure]

    def _events_of(self, step: _Step) -> list[EventEntry]:
        """Those that the step can be relied on to cause. Of a stream, that is its first."""
        events = [each for each in step.following if isinstance(each, EventEntry)]
        pattern = step.call and step.call.wait_for
        awaited = next((each.seq for each in events if Glob(pattern).matches(each.name)), 0) if pattern else 0
        caused = [
            each
            for each in events
            if each.seq == awaited or (each.name not in self._streams and step.caused(each, _EVENT_MS))
        ]
        counts, firsts = Counter(each.name for each in caused), {each.name: each for each in reversed(caused)}
        return [each for each in caused if counts[each.name] <= _MOST_ALIKE or each is firsts[each.name]]

    def _catching_up(self, events: list[EventEntry]) -> list[Statement]:
        """Only a call moves the place where waits begin, so a click's wait could get an earlier event."""
        events[:] = [each for each in events if self._untaken[each.name] <= _MOST_ALIKE]
        names = [name for each in events for name in [each.name] * self._untaken.pop(each.name, 0)]
        return [Do(APP.then("wait_for_event", self._pattern_of(name))) for name in names]

    def _learn_event(self, event: EventEntry) -> tuple[Variable, Value]:
        variable, payload = (
            Variable(self._names.new(event.name, "event"), (), "payload"),
            decode(event.payload),
        )
        self.values.learn(payload, variable)
        return variable, payload

    def _waits(self, named: list[tuple[EventEntry, tuple[Variable, Value]]]) -> list[Statement]:
        statements: list[Statement] = []
        latest: dict[str, str] = {}
        counts = Counter(event.name for event, _ in named)
        for event, (variable, payload) in named:
            # A page's fixture gives each event once. A plain client has to be told where to go on.
            is_repeat = not self._app.is_page and event.name in latest
            options = {"since": Variable(latest[event.name], (), "seq")} if is_repeat else {}
            wait = APP.then("wait_for_event", self._pattern_of(event.name), **options)
            counts[event.name] -= 1
            is_named = payload is not None or (counts[event.name] and not self._app.is_page)
            statements.append(Do(wait, variable.name if is_named else ""))
            if payload is not None:
                statements.append(Equals(variable, self.values.expected(payload)))
            latest[event.name] = variable.name
        return statements

    def _pattern_of(self, name: str) -> str:
        return "*".join(self.values.fixed_parts(name))

    def _aftermath(self, step: _Step, asserted: set[int]) -> list[Statement]:
        statements: list[Statement] = []
        arrival: str | None = None
        for entry in step.following:
            if (address := address_in(entry)) and step.caused(entry, _NAVIGATION_MS):
                arrival = address
            elif address:
                statements.append(self._browser.goto(address))
            elif not (isinstance(entry, EventEntry) and entry.seq in asserted):
                statements += self._aside(entry)
        if arrival is None or (step.call and step.call.name == "reload"):
            return statements
        parts = self.values.fixed_parts(arrival)
        url = arrival if len(parts) == 1 else Pattern(".+".join(map(escape, parts)) + "$")
        return [Do(expect(Variable("page")).then("to_have_url", url)), *statements]

    def _aside(self, entry: TimelineEntry) -> list[Statement]:
        """Takes note of what the test does not assert."""
        match entry:
            case GapEntry():
                return [Comment(f"The recording has a gap here. {entry.message}")]
            case RelaunchEntry() if not self._app.is_page:
                return [Comment("The app was launched again here.")]
            case EventEntry():
                self._untaken[entry.name] += 1
            case CallEntry(outcome="ok"):
                result = decode(entry.result)
                if entry.name == "screen" and isinstance(result, dict):
                    self._browser.see(_texts(result.get("outline")))
                else:
                    name = f"look {len(self.looks)} {entry.name}"
                    self.looks[name] = entry.session_id, entry.call_id
                    self.values.learn(result, Variable(name))
        return []


def _failed_step(message: str) -> Comment:
    return Comment(f"A step is left out: {quoted(message.partition(', which has:')[0], 120)}")


def _texts(value: Value) -> list[str]:
    return [each for each in value if isinstance(each, str)] if isinstance(value, list) else []


def _is_builtin(name: str, args: Any) -> bool:
    """An app may have a tool of the same name, which its args give away."""
    if name == "act":
        steps = args.get("steps")
        return isinstance(steps, list) and all(
            isinstance(step, dict) and any(isinstance(step.get(verb), str) for verb in VERBS)
            for step in steps
        )
    if name == "mock":
        return set(args) <= {"url", "method", "status", "body", "delayMs", "fail", "clear"}
    return name == "reload" and not args
