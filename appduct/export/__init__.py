"""A range of the timeline as a file to keep: a report to open in a browser, or a test."""

from typing import Literal, get_args

from msgspec import UNSET
from msgspec.structs import replace

from appduct.control.channel import Channel
from appduct.export.html import html_report
from appduct.export.python import Python
from appduct.export.reading import read_app, read_range
from appduct.export.script import plan_test
from appduct.export.typescript import TypeScript
from appduct.protocol.contract import ReadTimeline
from appduct.protocol.errors import AppductError

# Each is how its file's name ends, after a dot.
Form = Literal["html", "spec.ts", "py"]
FORMS: tuple[Form, ...] = get_args(Form)


async def export(channel: Channel, query: ReadTimeline, form: Form, *, images: bool) -> str:
    """The file's text. Everything in it is redacted."""
    if form == "html":
        entries = await read_range(channel, query, images=images)
        aliases = dict.fromkeys(entry.alias for entry in entries if entry.alias)
        return html_report(entries, ", ".join(aliases) or query.selector or "No session")
    # A test needs its values whole.
    entries = await read_range(channel, replace(query, payload_max_bytes=UNSET), images=images)
    app, entries = await read_app(channel, entries)
    try:
        return (Python() if form == "py" else TypeScript()).file(plan_test(app, entries))
    except RecursionError:
        message = "A value in this range is nested too deeply to be written as code."
        raise AppductError("invalid_request", message) from None
