"""The parts that the lists of tools and of events have in common."""

from appduct.cli.output import indented
from appduct.control.rawjson import members
from appduct.protocol.text import printable


def indent(lines: list[str]) -> list[str]:
    return [f"  {line}" if line else "" for line in lines]


def description_lines(description: str) -> list[str]:
    return [printable(line) for line in description.strip().replace("\r\n", "\n").split("\n")]


def schema_lines(descriptor: bytes, labels: dict[str, str]) -> list[str]:
    """Each schema that the descriptor has, under its label, with the digits that the app wrote."""
    fields, lines = members(descriptor), []
    for key, label in labels.items():
        if key in fields:
            lines += f"{label}: {indented(fields[key]).decode()}".split("\n")
    return lines


def page_footer(noun: str, shown: int, total: int, offset: int | None) -> list[str]:
    if shown == total:
        return []
    end = (offset or 0) + shown
    following = f" The next page is --offset {end}." if end < total else ""
    return ["", f"Showing {shown} of {total} {noun}.{following}"]
