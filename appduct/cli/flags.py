"""The flags that every command takes, before or after its name."""

from itertools import takewhile

import click


class Flags:
    json: bool = False
    pretty: bool = False
    no_color: bool = False
    state_dir: str | None = None

    def reset(self) -> None:
        vars(self).clear()

    def skim(self, words: list[str]) -> None:
        """For a command line that could not be parsed, whose error still comes in the form asked for."""
        given = set(takewhile(lambda word: word != "--", words))
        self.json, self.pretty, self.no_color = "--json" in given, "--pretty" in given, "--no-color" in given


flags = Flags()


def _remember(context: click.Context, option: click.Parameter, value: object) -> None:
    if value == "":
        # Usually an unset shell variable, which must not select the user's own daemon.
        raise click.BadParameter("it is empty.")
    if value and option.name:
        setattr(flags, option.name, value)


def _switch(name: str, help: str) -> click.Option:
    return click.Option([name], is_flag=True, help=help, expose_value=False, callback=_remember)


GLOBAL_OPTIONS = [
    _switch("--json", "Print JSON, errors included."),
    _switch("--pretty", "Indent JSON, except in streams."),
    _switch("--no-color", "Print no colours or styles."),
    click.Option(
        ["--state-dir"],
        type=click.Path(readable=False),
        metavar="DIR",
        help="Default: $APPDUCT_STATE_DIR, else ~/.appduct.",
        expose_value=False,
        callback=_remember,
    ),
]


def add_global_options(command: click.Command) -> click.Command:
    if GLOBAL_OPTIONS[0] not in command.params:
        command.params.extend(GLOBAL_OPTIONS)
        if isinstance(command, click.Group):
            for subcommand in command.commands.values():
                add_global_options(subcommand)
    return command
