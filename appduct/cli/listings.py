"""Tools and declared events, as people read them."""

import sys

from msgspec import Raw
from msgspec.json import encode

from appduct.cli.output import indented, styler
from appduct.cli.tables import table
from appduct.control.rawjson import decode
from appduct.protocol.contract import DeclaredEvents, ListedTool, ToolPage
from appduct.protocol.glob import Glob
from appduct.protocol.signature import event_signature, summary, tool_signature
from appduct.protocol.text import printable

_UNGROUPED = "(no group)"
_NO_TOOLS = "The app has registered no tools."


def tool_list(page: ToolPage, offset: int | None, *, full: bool, is_narrowed: bool) -> str:
    if not page.total:
        return "No tool matches. `appduct tools ls --groups` lists the groups." if is_narrowed else _NO_TOOLS
    by_group: dict[str | None, list[str]] = {entry.group: [] for entry in page.groups}
    for tool in page.tools:
        by_group[tool.group] += tool_lines(tool, full=full)
    lines = []
    for group, entries in by_group.items():
        if entries:
            has_heading = group or len(by_group) > 1
            lines += ["", styler("cyan")(group or _UNGROUPED), *_indent(entries)] if has_heading else entries
    return _with_footer(lines if full else _fitted(lines), "tools", len(page.tools), page.total, offset)


def tool_lines(tool: ListedTool, *, full: bool) -> list[str]:
    tag = "" if tool.policy == "allow" else f" [{tool.policy}]"
    headline = _with_bold_name(tool.name, tool_signature(decode(encode(tool)))) + tag
    if not full:
        return [headline, *_indent([printable(summary(tool.description))])]
    facts = {
        "Group": tool.group,
        "Policy": tool.policy,
        "Timeout": tool.timeout_ms and f"{tool.timeout_ms} ms",
        "Annotations": tool.annotations and encode(tool.annotations).decode(),
    }
    lines = _description(tool.description) + [f"{label}: {fact}" for label, fact in facts.items() if fact]
    lines += _schema("Input", tool.input_schema) + _schema("Output", tool.output_schema)
    return [headline, *_indent(lines)]


def group_list(page: ToolPage) -> str:
    rows = [[entry.group or _UNGROUPED, str(entry.total)] for entry in page.groups]
    return table([["GROUP", "TOOLS"], *rows], has_heading=True) if rows else _NO_TOOLS


def event_list(page: DeclaredEvents, pattern: str | None, offset: int | None) -> str:
    if not page.total:
        if pattern:
            return "No declared event matches. `appduct events ls` lists them all."
        return "The app declares no events. `appduct events since 0` shows any that it has posted."
    lines, is_full = [], pattern and Glob(pattern).is_exact
    for event in page.events:
        lines.append(_with_bold_name(printable(event.name), event_signature(decode(encode(event)))))
        if is_full:
            lines += _indent(_description(event.description) + _schema("Payload", event.payload_schema))
        else:
            lines += _indent([printable(summary(event.description))])
    return _with_footer(lines if is_full else _fitted(lines), "events", len(page.events), page.total, offset)


def with_hint(listing: str, hint: str | None) -> str:
    return f"{listing}\n\n{hint}" if hint else listing


def _with_bold_name(name: str, signature: str) -> str:
    return styler(bold=True)(name) + signature[len(name) :]


def _indent(lines: list[str]) -> list[str]:
    return [f"  {line}" if line else "" for line in lines]


def _fitted(lines: list[str]) -> list[str]:
    """On a terminal, what does not fit goes on with a deeper indent, and a signature breaks at its arrow."""
    if not sys.stdout.isatty():
        return lines
    from appduct.cli import screen

    room, fitted = screen.columns(), []
    for line in lines:
        indent = min(len(line) - len(line.lstrip(" ")), 4)
        call, arrow, result = line.partition(") -> ")
        if arrow and screen.width(line) > room:
            fitted += screen.wrap(f"{call[indent:]})", room, indent, indent + 4)
            fitted += screen.wrap(f"-> {result}", room, indent + 4, indent + 4)
        else:
            fitted += screen.wrap(line[indent:], room, indent, indent + 4)
    return fitted


def _description(description: str) -> list[str]:
    return [printable(line) for line in description.strip().replace("\r\n", "\n").split("\n")]


def _schema(label: str, schema: Raw) -> list[str]:
    return f"{label}: {indented(bytes(schema)).decode()}".split("\n") if schema else []


def _with_footer(lines: list[str], noun: str, shown: int, total: int, offset: int | None) -> str:
    if shown < total:
        end = (offset or 0) + shown
        following = f" The next page is --offset {end}." if end < total else ""
        lines += ["", f"Showing {shown} of {total} {noun}.{following}"]
    return "\n".join(lines).lstrip("\n")
