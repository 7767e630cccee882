"""Events, logs and the timeline in aligned, coloured columns, for a terminal."""

from collections.abc import Callable, Iterable

from appduct.cli import screen
from appduct.cli import timeline_words as words
from appduct.cli.output import styler
from appduct.cli.streams import time_of_day
from appduct.control.events import as_app_event, payload_in_words
from appduct.protocol.contract import (
    AppEvent,
    CallEntry,
    EventEntry,
    GapEntry,
    LogEntry,
    LoggedEntry,
    RelaunchEntry,
    TimelineEntry,
)
from appduct.protocol.text import is_library_frame, printable

# A longer cell pushes only its own line out of true.
_WIDEST_COLUMN = 24
# A narrower terminal shows no milliseconds.
_ROOMY = 100
_ALIAS_COLORS = ["magenta", "green", "blue", "yellow"]
_PROBLEM_COLORS = {"warn": "yellow", "error": "red"}
_MOST_MESSAGE_LINES = 8
_MOST_FRAMES = 5
_INDENT = 4


class _Column:
    """It widens as cells come, since a stream's later lines are not known."""

    def __init__(self, least: int, known: Iterable[str] = ()) -> None:
        self._width = least
        for cell in known:
            self.pad(cell, str)

    def pad(self, cell: str, style: Callable[[str], str]) -> str:
        cell = printable(cell)
        width = screen.width(cell)
        if self._width < width <= _WIDEST_COLUMN:
            self._width = width
        return style(cell) + " " * (max(self._width - width, 0) + 2)


class _AliasColumn:
    """Each alias has a colour. With no `aliases` there is one session, which needs no column."""

    def __init__(self, aliases: list[str] | None) -> None:
        self._column = None if aliases is None else _Column(0, aliases)
        self._styles: dict[str, Callable[[str], str]] = {}

    def cell(self, alias: str) -> str:
        if self._column is None:
            return ""
        if alias not in self._styles:
            self._styles[alias] = styler(_ALIAS_COLORS[len(self._styles) % len(_ALIAS_COLORS)])
        return self._column.pad(alias, self._styles[alias])


class EventColumns:
    def __init__(self, known: list[AppEvent], aliases: list[str] | None, *, cuts: bool) -> None:
        self._alias = _AliasColumn(aliases)
        self._seq = _Column(4, (f"#{event.seq}" for event in known))
        self._name = _Column(18, (event.data.name for event in known))
        self._dim, self._cyan, self._red = styler(dim=True), styler("cyan"), styler("red")
        self._cuts = cuts

    def line(self, event: AppEvent) -> str:
        room, data = screen.columns(), event.data
        alias = self._alias.cell(event.alias)
        payload = payload_in_words(data)
        line = (
            f"{self._dim(_time(event.ts, room))}  {alias}{self._seq.pad(f'#{event.seq}', self._dim)}"
            f"{self._name.pad(data.name, self._cyan)}{self._red(payload) if data.payload_error else payload}"
        ).rstrip()
        return screen.cut(line, room) if self._cuts else line


class LogColumns:
    def __init__(self, known: list[LogEntry]) -> None:
        self._seq = _Column(4, (f"#{entry.seq}" for entry in known))
        self._level = _Column(5)
        self._name = _Column(7, (entry.name for entry in known))
        self._dim, self._cyan = styler(dim=True), styler("cyan")
        self._level_styles = {level: styler(color, bold=True) for level, color in _PROBLEM_COLORS.items()}

    def lines(self, entry: LogEntry) -> list[str]:
        room = screen.columns()
        heading = (
            f"{self._dim(_time(entry.ts, room))}  {self._seq.pad(f'#{entry.seq}', self._dim)}"
            f"{self._level.pad(entry.level, self._level_styles.get(entry.level, self._dim))}"
            f"{self._name.pad(entry.name, self._cyan)}"
        )
        return _log_lines(heading, entry, room)


class TimelineColumns:
    """A log's level stands where its kind would. What a call gave back is on the lines below it."""

    def __init__(self, known: list[TimelineEntry], *, is_merged: bool) -> None:
        self._alias = _AliasColumn([entry.alias for entry in known] if is_merged else None)
        self._kind = _Column(5)
        self._name = _Column(
            12, (each.name for each in known if not isinstance(each, GapEntry | RelaunchEntry))
        )
        self._dim, self._cyan, self._bold = styler(dim=True), styler("cyan"), styler(bold=True)
        self._green, self._yellow, self._red = styler("green"), styler("yellow"), styler("red")

    def lines(self, entry: TimelineEntry) -> list[str]:
        room, kind = screen.columns(), words.kind_of(entry)
        heading = f"{self._dim(_time(entry.ts, room))}  {self._alias.cell(entry.alias)}"
        if isinstance(entry, GapEntry | RelaunchEntry):
            return _message_lines(
                f"{heading}{self._yellow(f'── {kind}:')} ", words.break_in_words(entry), room
            )
        name = self._name.pad(entry.name, self._cyan)
        if isinstance(entry, LoggedEntry):
            style = {"warn": self._yellow, "error": self._red}.get(entry.level, self._dim)
            return _log_lines(heading + self._kind.pad(entry.level, style) + name, entry, room)
        if isinstance(entry, EventEntry):
            payload = payload_in_words(as_app_event(entry).data)
            return [screen.cut(f"{heading}{self._kind.pad(kind, str)}{name}{payload}".rstrip(), room)]
        return self._call_lines(heading + self._kind.pad(kind, self._bold) + name, entry, room)

    def _call_lines(self, heading: str, call: CallEntry, room: int) -> list[str]:
        style = {"ok": self._green, None: self._yellow}.get(call.outcome, self._red)
        first, indent = f"{heading}{style(words.outcome_of(call))}  {words.call_summary(call)}", " " * _INDENT
        args, answer = words.args_of(call), words.answer_lines(call)
        lines = [screen.cut(f"{first}  {args}".rstrip(), room)]
        if screen.GOES_ON in lines[0] and args not in ("", "{}"):
            lines = [screen.cut(first, room), screen.cut(f"{indent}args: {args}", room)]
        if call.error:
            lines += map(self._red, _message_lines(indent, answer.pop(0), room))
        lines += (self._dim(screen.cut(indent + line, room)) for line in answer)
        return lines + [self._yellow(screen.cut(indent + line, room)) for line in words.problem_lines(call)]


def _log_lines(heading: str, entry: LogEntry | LoggedEntry, room: int) -> list[str]:
    """A problem gets several lines, since it is what the reader came for. Any other entry gets one."""
    if entry.count:
        heading += styler(bold=True)(f"({entry.count} times) ")
    if entry.level in _PROBLEM_COLORS:
        lines = _message_lines(heading, entry.message, room)
    else:
        lines = [screen.cut(heading + printable(entry.message), room)]
    return [*lines, *(styler(dim=True)(" " * _INDENT + line) for line in _details(entry, room - _INDENT))]


def _time(unix_ms: float, room: int) -> str:
    time = time_of_day(unix_ms)
    return time if room >= _ROOMY else time.partition(".")[0]


def _message_lines(heading: str, message: str, room: int) -> list[str]:
    """The app's own line breaks are kept. Each is indented, so that none can pass for an entry."""
    first, *rest = map(printable, message.rstrip().expandtabs(_INDENT).splitlines() or [""])
    taken = screen.width(heading)
    if taken + screen.width(first.partition(" ")[0]) > room:
        lines, rest = [screen.cut(heading.rstrip(), room)], [first, *rest]
    else:
        lines = screen.wrap(first, room, taken, _INDENT)
        lines[0] = heading + lines[0][taken:]
    for paragraph in rest[:_MOST_MESSAGE_LINES]:
        lines += screen.wrap(paragraph, room, _INDENT, _INDENT)
    if len(lines) > _MOST_MESSAGE_LINES:
        lines[_MOST_MESSAGE_LINES - 1 :] = [screen.cut(lines[_MOST_MESSAGE_LINES - 1] + screen.GOES_ON, room)]
    return lines


def _details(entry: LogEntry | LoggedEntry, room: int) -> list[str]:
    body, stack = entry.request and entry.request.body, entry.stack or []
    lines = [screen.cut(f"response: {printable(body)}", room)] if body else []
    # Where it was thrown, and then the app's own frames before any library's.
    chosen = sorted(range(len(stack)), key=lambda at: at > 0 and is_library_frame(stack[at]))[:_MOST_FRAMES]
    # A frame loses its start, since it ends with the file and the line.
    lines += [f"at {screen.cut_start(printable(stack[at]), room - 3)}" for at in sorted(chosen)]
    return lines + [f"and {len(stack) - _MOST_FRAMES} more{screen.GOES_ON}"] * (len(stack) > _MOST_FRAMES)
