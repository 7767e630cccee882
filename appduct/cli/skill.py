"""`appduct skill`"""

import click

from appduct.cli.groups import examples
from appduct.cli.options import not_empty
from appduct.cli.output import succeed
from appduct.protocol.text import printable


@click.group("skill", epilog=examples("appduct skill install"))
def command() -> None:
    """Teach a coding agent to use appduct."""


@command.command(epilog=examples("appduct skill install", "appduct skill install ~/.claude/skills"))
@click.argument(
    "directory",
    metavar="[DIR]",
    default=".claude/skills",
    type=click.Path(readable=False),
    callback=not_empty,
)
def install(directory: str) -> None:
    """Write the agent skill to DIR/appduct.

    DIR is .claude/skills by default. Run this again after an upgrade: it replaces the skill's own files.
    """
    from appduct import skill

    path = str(skill.install(directory))
    succeed({"path": path}, f"Installed the skill in {printable(path)}.")
