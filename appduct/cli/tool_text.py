"""Tools, as people read them."""

from collections.abc import Callable
from typing import Any

from appduct.cli.listing import description_lines, indent, page_footer, schema_lines
from appduct.cli.output import styler, table
from appduct.control.pages import split_page
from appduct.control.rawjson import decode, encode
from appduct.protocol.signature import summary, tool_signature
from appduct.protocol.text import printable

_UNGROUPED = "(no group)"
_NO_TOOLS = "The app has registered no tools."


def tool_list(encoded: bytes, offset: int | None, *, full: bool, is_narrowed: bool) -> str:
    page = decode(encoded)
    if not page["total"]:
        return "No tool matches. `appduct tools ls --groups` lists the groups." if is_narrowed else _NO_TOOLS
    bold, heading = styler(bold=True), styler("cyan")
    originals = list(split_page(encoded, "tools")[0]) if full else []
    by_group: dict[str | None, list[str]] = {entry["group"]: [] for entry in page["groups"]}
    for index, tool in enumerate(page["tools"]):
        body = _details(tool, originals[index]) if full else [printable(summary(tool["description"]))]
        by_group[tool["group"]] += [_headline(tool, bold), *indent(body)]
    lines = []
    for group, entries in by_group.items():
        if entries:
            has_heading = group or len(by_group) > 1
            lines += ["", heading(group or _UNGROUPED), *indent(entries)] if has_heading else entries
    return "\n".join(lines + page_footer("tools", len(page["tools"]), page["total"], offset)).lstrip("\n")


def tool_page(encoded: bytes) -> str:
    tool = decode(encoded)
    return "\n".join([_headline(tool, styler(bold=True)), *indent(_details(tool, encoded))])


def group_list(encoded: bytes) -> str:
    rows = [[entry["group"] or _UNGROUPED, str(entry["total"])] for entry in decode(encoded)["groups"]]
    return table([["GROUP", "TOOLS"], *rows]) if rows else _NO_TOOLS


def _headline(tool: dict[str, Any], bold: Callable[[str], str]) -> str:
    name = tool["name"]
    tag = "" if tool["policy"] == "allow" else f" [{tool['policy']}]"
    return bold(name) + tool_signature(tool)[len(name) :] + tag


def _details(tool: dict[str, Any], encoded: bytes) -> list[str]:
    facts = {
        "Group": tool["group"],
        "Policy": tool["policy"],
        "Timeout": tool.get("timeout_ms") and f"{tool['timeout_ms']} ms",
        "Annotations": tool.get("annotations") and encode(tool["annotations"]).decode(),
    }
    return [
        *description_lines(tool["description"]),
        *(f"{label}: {fact}" for label, fact in facts.items() if fact),
        *schema_lines(encoded, {"input_schema": "Input", "output_schema": "Output"}),
    ]
