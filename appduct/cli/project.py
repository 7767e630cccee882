"""`appduct doctor`, which looks into an app's builds."""

import click

from appduct.cli.options import examples, not_empty
from appduct.cli.output import succeed
from appduct.protocol.errors import AppductError
from appduct.protocol.text import printable


@click.command(
    epilog=examples("appduct doctor app-release.apk --assert-absent", "appduct doctor dist --assert-absent"),
)
@click.argument("artifact", type=click.Path(readable=False), callback=not_empty)
@click.option("--assert-present", is_flag=True, help="Exit 3 unless it carries a live SDK.")
@click.option("--assert-absent", is_flag=True, help="Exit 3 if it carries a live SDK.")
def doctor(artifact: str, assert_present: bool, assert_absent: bool) -> None:
    """Tell whether a build carries a live SDK.

    ARTIFACT is an .app, .ipa, .apk or .aab, a JavaScript or Hermes bundle, or the directory or .zip of a
    web build or an Expo export. One that cannot be read in full exits 66.
    """
    from appduct.doctor import inspect

    if assert_present and assert_absent:
        raise click.UsageError("Give --assert-present or --assert-absent, not both.")
    report = inspect(artifact)
    verdict = "present in" if report.signals else "absent from"
    lines = [f"A live SDK is {verdict} {report.artifact} ({report.platform}, {report.format})."]
    lines += [f"  {signal.marker} in {signal.file}" for signal in report.signals]
    lines += [f"Not checked: {what}" for what in report.not_checked]
    text = "\n".join(map(printable, lines))
    if assert_absent if report.signals else assert_present:
        raise AppductError("assertion_error", text, report.data())
    succeed(report.data(), text)
