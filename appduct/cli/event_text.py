"""Events, as people read them."""

import json
import time

from appduct.cli.listing import description_lines, indent, page_footer, schema_lines
from appduct.cli.output import note, styler
from appduct.control.flat import split_event
from appduct.control.pages import split_page
from appduct.control.rawjson import decode, members
from appduct.control.tail import Connected, Gap
from appduct.protocol.glob import Glob
from appduct.protocol.signature import event_signature, summary
from appduct.protocol.text import printable, printable_json


def declared_list(encoded: bytes, pattern: str | None, offset: int | None) -> str:
    page = decode(encoded)
    if not page["total"]:
        if pattern:
            return f"{page.get('hint', 'No declared event matches.')} `appduct events ls` lists them all."
        return "The app declares no events. `appduct events since 0` shows any that it has posted."
    bold, lines = styler(bold=True), []
    for event in page["events"]:
        name = printable(event["name"])
        lines.append(bold(name) + event_signature(event)[len(name) :])
        if pattern and Glob(pattern).is_exact:
            (original,) = split_page(encoded, "events")[0]
            schema = schema_lines(original, {"payload_schema": "Payload"})
            lines += indent([*description_lines(event["description"]), *schema])
        else:
            lines += indent([printable(summary(event["description"]))])
    return "\n".join(lines + page_footer("events", len(page["events"]), page["total"], offset)).lstrip("\n")


def event_line(encoded: bytes) -> bytes:
    head, payload = split_event(encoded)
    event = json.loads(head)
    data = event["data"]
    seconds, milliseconds = divmod(event["ts"], 1000)
    when = f"{time.strftime('%H:%M:%S', time.localtime(seconds))}.{milliseconds:03}"
    line = f"{when}  {event['alias']}  #{event['seq']}  {printable(data['name'])}"
    if data.get("truncated"):
        line += f"  {printable(data['payloadPreview'])}… ({data['payloadBytes']} bytes in all)"
    return b"%b  %b" % (line.encode(), printable_json(payload)) if payload else line.encode()


def waited_line(encoded: bytes) -> str:
    """The event that ended a wait. Any gap before it goes to stderr."""
    outcome = members(encoded)
    if dropped := int(outcome["dropped"]):
        note(f"dropped: {dropped}. That many events had left the buffer, and an earlier match may be one.")
    if "interruptedAfter" in outcome:
        note(interruption(int(outcome["interruptedAfter"])))
    return event_line(outcome["event"]).decode()


def counters_line(counters: dict[str, int]) -> str:
    return ", ".join(f"{name}: {value}" for name, value in counters.items())


def remark(item: Gap | Connected) -> str:
    if isinstance(item, Connected):
        if item.is_back:
            return "Reconnected. Catching up, except on sessions that began and ended meanwhile."
        return "Disconnected: the daemon stopped, or this reader fell behind. Waiting to reconnect."
    if item.cause == "dropped":
        cause = f"dropped: {item.dropped}. Up to that many events after #{item.after} are gone unread."
    elif item.cause == "interrupted":
        cause = interruption(item.after)
    else:
        cause = f"The session ended while this reader was away. Any events after #{item.after} are gone."
    return f"{item.alias}: {cause}"


def interruption(after: int) -> str:
    return (
        f"interruptedAfter: {after}. The app's connection broke there, and any event then in transit is lost."
    )
