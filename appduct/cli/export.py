"""`appduct export`"""

import os
from typing import Any

import click

from appduct.cli import options
from appduct.cli.flags import channel
from appduct.cli.options import examples, param
from appduct.cli.output import succeed
from appduct.cli.timeline import filters
from appduct.control.arguments import build
from appduct.control.channel import run_blocking
from appduct.protocol.contract import ReadTimeline, StreamName
from appduct.protocol.errors import AppductError
from appduct.protocol.text import printable, quoted
from appduct.state.directory import write_private


@click.command(
    epilog=examples(
        "appduct export --out bug.html",
        "appduct export shop --last 20 --out e2e/checkout.spec.ts",
        "appduct export shop --out tests/test_checkout.py",
    )
)
@options.selector
@click.option(
    "--out",
    "path",
    metavar="FILE",
    required=True,
    help="Its name picks the form: .html for a report, and .spec.ts or .py for a test.",
)
@click.option("--force", is_flag=True, help="Overwrite the file if it exists.")
@click.option("--images", is_flag=True, help="Keep images, which cannot be redacted.")
@filters
@param(
    ReadTimeline, "cursor", "Only what came after this cursor of the timeline.", "--since", metavar="CURSOR"
)
@param(ReadTimeline, "last", "Only the newest this many entries.")
@param(ReadTimeline, "limit", "Only the oldest this many entries.")
@param(ReadTimeline, "payload_max_bytes", "In a report, keep only the start of larger values.")
def export(path: str, force: bool, images: bool, kinds: tuple[StreamName, ...], **params: Any) -> None:
    """Save the timeline as a report to send, or as a test to keep.

    Secrets are redacted. By default it takes all that the daemon holds.
    """
    from appduct import export as exporting

    form = next((form for form in exporting.FORMS if path.lower().endswith(f".{form}")), None)
    if form is None:
        raise click.UsageError(f"{quoted(path)} must end in .html, .spec.ts or .py, which picks its form.")
    query = build(ReadTimeline, kinds=frozenset(kinds) or None, **params)
    text = run_blocking(exporting.export(channel(), query, form, images=images))
    try:
        write_private(path, text.encode(), overwrite=force)
    except FileExistsError:
        raise click.UsageError(f"{quoted(path, 200)} exists. --force overwrites it.") from None
    except OSError as error:
        raise AppductError(
            "validation_error", f"{quoted(path, 200)} cannot be written: {error.strerror}."
        ) from None
    succeed({"path": os.path.abspath(path)}, f"Wrote {printable(path)}.")
