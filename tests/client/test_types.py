import subprocess
import sys
import textwrap

# Under --strict an ignore that silences nothing is an error, so each proves that its line is refused.
CHECKS = """
page = AWAIT app.events()
assert_type(page, EventPage[Event])
assert_type(page.events[0].payload, Any)
assert_type(AWAIT app.events(payload_max_bytes=None), EventPage[Event])
assert_type(AWAIT app.wait_for_event("a"), WaitedEvent)

capped = (AWAIT app.events(payload_max_bytes=9)).events[0]
capped.payload  # type: ignore[union-attr]
if capped.truncated:
    assert_type(capped, TruncatedEvent)
else:
    assert_type(capped, Event)

waited = AWAIT app.wait_for_event("a", payload_max_bytes=9)
assert_type(waited.dropped, int)
waited.payload  # type: ignore[union-attr]
if waited.truncated:
    assert_type(waited.payload_bytes, int)
else:
    assert_type(waited, WaitedEvent)

assert_type(AWAIT app.events(payload_max_bytes=maybe), EventPage[Event | TruncatedEvent])

WITH app.expect_event("a") as whole, app.expect_event("a", payload_max_bytes=9) as cut:
    pass
assert_type(whole.event, WaitedEvent)
assert_type(cut.event, WaitedEvent | TruncatedWaitedEvent)

WITH app.expect_events(["a", "b"]) as both, app.expect_no_event("c"):
    pass
assert_type(both.events, tuple[WaitedEvent, ...])

entry = (AWAIT app.timeline(kinds=["call"])).entries[0]
entry.outcome  # type: ignore[union-attr]
if entry.kind == "call":
    assert_type(entry, TimelineCall)

assert_type(AWAIT app.call("a"), Any)
assert_type(AWAIT app.call("a", wait_for="b"), CallOutcome[WaitedEvent])
assert_type(AWAIT app.tools(group="a"), list[Tool])
AWAIT app.tools(grop="a")  # type: ignore[call-arg]
AWAIT app.wait_for_event("a", match={})  # type: ignore[call-overload]
"""


def test_the_readers_are_overloaded_on_payload_max_bytes(tmp_path, pytestconfig):
    source = "from typing import Any, assert_type\nfrom appduct.client import *\n"
    source += "assert_type(wait_for_session(link()), Client)\n"
    for name, awaiting, entering in ("connect", "", "with"), ("connect_async", "await ", "async with"):
        body = f"WITH {name}() as app:{textwrap.indent(CHECKS, '    ')}"
        body = body.replace("AWAIT ", awaiting).replace("WITH", entering)
        source += f"async def use_{name}(maybe: int | None) -> None:\n{textwrap.indent(body, '    ')}"
    (tmp_path / "usage.py").write_text(source)
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "--config-file="]
    command += ["--cache-dir", tmp_path / "cache", tmp_path / "usage.py"]
    checked = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr
