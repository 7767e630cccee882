"""The table of commands."""

import click

from appduct import __version__
from appduct.cli.flags import add_global_options
from appduct.cli.groups import LazyGroup, examples

_COMMANDS = ("sessions", "tools", "events", "daemon", "demo", "init", "mcp", "skill", "keygen", "doctor")


@click.group(
    "appduct",
    cls=LazyGroup,
    modules={name: name for name in _COMMANDS},
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=examples(
        "appduct demo",
        "appduct sessions link --qr --wait",
        "appduct tools call checkout --wait-for 'checkout_*'",
    ),
)
@click.version_option(__version__, message="%(prog)s %(version)s")
def root() -> None:
    """Call the tools of a running app, and read its events."""


add_global_options(root)
