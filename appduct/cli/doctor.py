"""`appduct doctor`, which checks a set-up, or looks into an app's build."""

from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec import to_builtins

from appduct.cli.failures import exit_code
from appduct.cli.flags import flags, locator
from appduct.cli.options import examples, not_empty
from appduct.cli.output import say, styler, succeed
from appduct.protocol.errors import AppductError
from appduct.protocol.text import printable

if TYPE_CHECKING:
    from appduct.doctor.checkup.report import Finding

_COLORS = {"ok": "green", "warning": "yellow", "failed": "red"}
_INDENT = 9


@click.command(
    epilog=examples(
        "appduct doctor",
        "appduct doctor app-release.apk --assert-absent",
        "appduct doctor dist --assert-absent",
    ),
)
@click.argument("artifact", type=click.Path(readable=False), required=False, callback=not_empty)
@click.option("--assert-present", is_flag=True, help="Exit 3 unless it carries a live SDK.")
@click.option("--assert-absent", is_flag=True, help="Exit 3 if it carries a live SDK.")
def doctor(artifact: str | None, assert_present: bool, assert_absent: bool) -> None:
    """Check the set-up here, or tell whether a build carries a live SDK.

    With no ARTIFACT, it checks everything from the daemon to a connected app, and names the first thing to
    mend. It changes nothing, and starts no daemon.

    ARTIFACT is an .app, .ipa, .apk or .aab, a JavaScript or Hermes bundle, or the directory or .zip of a
    web build or an Expo export. One that cannot be read in full exits 66.
    """
    from appduct.doctor import inspect

    if assert_present and assert_absent:
        raise click.UsageError("Give --assert-present or --assert-absent, not both.")
    if artifact is None:
        if assert_present or assert_absent:
            raise click.UsageError("An assertion needs an ARTIFACT.")
        _check_set_up()
        return
    report = inspect(artifact)
    verdict = "present in" if report.signals else "absent from"
    lines = [f"A live SDK is {verdict} {report.artifact} ({report.platform}, {report.format})."]
    lines += [f"  {signal.marker} in {signal.file}" for signal in report.signals]
    lines += [f"Not checked: {what}" for what in report.not_checked]
    text = "\n".join(map(printable, lines))
    if assert_absent if report.signals else assert_present:
        raise AppductError("assertion_error", text, report.data())
    succeed(report.data(), text)


def _check_set_up() -> None:
    from appduct.doctor.checkup import check_set_up
    from appduct.doctor.checkup.report import Report

    report = Report(_show)
    try:
        check_set_up(locator().state, Path.cwd().resolve(), report)
    except AppductError as error:
        if not flags.json:
            raise click.exceptions.Exit(exit_code(error.type)) from None
        message = " ".join(filter(None, [error.message, report.findings[-1].mend]))
        raise AppductError(error.type, message, {"findings": to_builtins(report.findings)}) from None
    succeed({"findings": to_builtins(report.findings)}, "Everything that an app needs is in order.")


def _show(finding: "Finding") -> None:
    if not flags.json:
        label = styler(_COLORS[finding.status])(finding.status.ljust(_INDENT))
        lines = [finding.message, *(finding.mend.split("\n") if finding.mend else ())]
        say(label + f"\n{' ' * _INDENT}".join(map(printable, lines)))
