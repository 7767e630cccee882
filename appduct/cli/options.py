"""Arguments and options that several commands take."""

import click

_LARGEST = 2**53


class _Count(click.ParamType[int]):
    name = "n"

    def __init__(self, least: int) -> None:
        self._least = least

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> int:
        text = str(value)
        if not (text.isdecimal() and len(text) < 20 and self._least <= int(text) <= _LARGEST):
            self.fail(f"{text!r} is not a whole number from {self._least} to 2^53.", param, ctx)
        return int(text)


class _Cursor(_Count):
    def get_missing_message(self, param: click.Parameter, ctx: click.Context | None) -> str:
        return "Pass 0 for every event that the daemon still holds."


POSITIVE, COUNT, CURSOR = _Count(1), _Count(0), _Cursor(0)


def not_empty(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    if value == "":
        raise click.BadParameter("it is empty.")
    return value


def _at_most_one(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> str | None:
    if len(values) > 1:
        raise click.UsageError(
            f"Too many arguments: {' '.join(values)} is not one session. Is a pattern missing its quotes?"
        )
    return values[0] if values else None


# Variadic, so that click gives a lone word to the argument after it.
selector = click.argument("selector", nargs=-1, metavar="[SELECTOR]", callback=_at_most_one)
limit = click.option("--limit", type=POSITIVE, help="Show at most this many.")
offset = click.option("--offset", type=COUNT, help="Skip this many.")
