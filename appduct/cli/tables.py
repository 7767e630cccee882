"""Tables, for a terminal or a pipe."""

import sys

from appduct.cli.output import styler
from appduct.protocol.text import printable


def table(rows: list[list[str]], *, has_heading: bool = False, spare: int | None = None) -> str:
    """Aligned columns of anyone's text. On a terminal they fit, if need be without the column `spare`."""
    cells = [[printable(cell) for cell in row] for row in rows]
    if sys.stdout.isatty():
        from appduct.cli import screen

        first, *rest = screen.table(cells, spare)
        return "\n".join([styler(bold=True)(first) if has_heading else first, *rest])
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
