"""Arguments and options that several commands take."""

import os
import re
from collections.abc import Callable
from itertools import takewhile
from typing import TYPE_CHECKING, Any, TypeVar

import click
from msgspec.inspect import IntType

from appduct.cli.flags import flags
from appduct.control.arguments import allowed_range, rule_of, whole_number
from appduct.protocol.contract import EventsSince, Paged, Params

if TYPE_CHECKING:
    from appduct.cli.completion import Names

F = TypeVar("F", bound=Callable[..., Any])

_UNITS_MS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000}
_FIELD_UNITS = {"_ms": 1, "_seconds": 1000}


class Param(click.ParamType[object]):
    """A number or a name, held to the contract's rule for one of a request's params."""

    name = "n"

    def __init__(self, shape: type[Params], field: str) -> None:
        self._shape, self._field = shape, field

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> object:
        rule = rule_of(self._shape, self._field)
        if not isinstance(rule, IntType):
            return value or self.fail("it is empty.", param, ctx)
        unit_ms = next((ms for ending, ms in _FIELD_UNITS.items() if self._field.endswith(ending)), None)
        number = whole_number(rule, _in_units_of(unit_ms, value) if unit_ms else value)
        if number is None:
            self.fail(
                f"{value!r} is not {allowed_range(rule)}{', or a time such as 5s' if unit_ms else ''}.",
                param,
                ctx,
            )
        return number


def _in_units_of(unit_ms: int, value: object) -> object:
    """A time such as `1.5s` as a count. Anything else stays as it is."""
    if str(value).isdigit() or not (
        time := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]{1,3})?)(ms|s|m|h)", str(value))
    ):
        return value
    return round(float(time[1]) * _UNITS_MS[time[2]] / unit_ms, 6)


def refuse_repeats(command: click.Command, words: list[str]) -> None:
    """click would keep only the last value of an option that is given twice."""
    if isinstance(command, click.Group):
        for name in [word for word in words if word in command.commands][:1]:
            refuse_repeats(command.commands[name], words)
    given = [word.partition("=")[0] for word in takewhile(lambda word: word != "--", words)]
    for option in command.params:
        is_valued = isinstance(option, click.Option) and option.expose_value and not option.is_flag
        if is_valued and not option.multiple and sum(map(given.count, option.opts)) > 1:
            raise click.UsageError(f"{option.opts[0]} is given twice, and takes one value.")


class _Cursor(Param):
    def get_missing_message(self, param: click.Parameter, ctx: click.Context | None) -> str:
        return "Pass 0 for every event that the daemon still holds."


def param(shape: type[Params], field: str, help: str, flag: str = "", **settings: Any) -> Callable[[F], F]:
    """The option for a request's param, which the command gets under the param's name."""
    flag = flag or f"--{field.replace('_', '-')}"
    return click.option(flag, field, type=Param(shape, field), help=help, **settings)


def examples(*lines: str) -> str:
    """An `epilog` that click does not wrap."""
    heading = ["\b", "Examples:" if len(lines) > 1 else "Example:"]
    return "\n".join([*heading, *(f"  {line}" for line in lines)])


def not_empty(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    if value == "":
        raise click.BadParameter("it is empty.")
    return value


def one_session(values: tuple[str, ...]) -> str | None:
    if len(values) > 1:
        raise click.UsageError(
            f"Too many arguments: {' '.join(values)} is not one session. Is a pattern missing its quotes?"
        )
    flags.selector = values[0] if values else None
    return values[0] if values else default_session()


def default_session() -> str | None:
    return os.environ.get("APPDUCT_SESSION") or None


def completing(*kinds: "Names") -> Callable[[click.Context, click.Parameter, str], list[str]]:
    def offer(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
        from appduct.cli.completion import complete

        return complete(context, kinds, typed, default_session())

    return offer


def selector_before(*following: "Names") -> Callable[[F], F]:
    """It is variadic, so click gives a lone word to the argument after it, but has this one complete both."""
    return click.argument(
        "selector",
        nargs=-1,
        metavar="[SELECTOR]",
        callback=lambda context, _, values: values if context.resilient_parsing else one_session(values),
        shell_complete=completing("aliases", *following),
    )


def selector(command: F) -> F:
    return selector_before()(command)


cursor = click.argument("since", metavar="CURSOR", type=_Cursor(EventsSince, "since"))
limit = param(Paged, "limit", "Show at most this many.")
offset = param(Paged, "offset", "Skip this many.")
