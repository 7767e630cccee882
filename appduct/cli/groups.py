"""Groups whose commands are imported when they are named."""

from importlib import import_module
from typing import Any

import click

from appduct.cli.flags import add_global_options


class LazyGroup(click.Group):
    """`modules` maps a command's name to the module of `appduct.cli` that holds it as `command`."""

    def __init__(self, *args: Any, modules: dict[str, str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._modules = modules

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.commands, *self._modules]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self._modules:
            return add_global_options(import_module(f"appduct.cli.{self._modules[cmd_name]}").command)
        return super().get_command(ctx, cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        try:
            return super().resolve_command(ctx, args)
        except click.exceptions.NoSuchCommand:
            names = self.list_commands(ctx)
            raise click.exceptions.NoSuchCommand(args[0], possibilities=names, ctx=ctx) from None


def examples(*lines: str) -> str:
    """An `epilog` that click does not wrap."""
    heading = ["\b", "Examples:" if len(lines) > 1 else "Example:"]
    return "\n".join([*heading, *(f"  {line}" for line in lines)])
