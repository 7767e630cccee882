"""A damaged state directory: with odd records in its store, or with bytes of its files overwritten."""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from appduct.protocol.errors import AppductError
from tests.core.world import START, restored
from tests.soak.trial import ROOT

SAMPLES = sorted(ROOT.glob("tests/daemon/store_format_*"))
FILES = "sessions.db", "retained-events", "seq-reserve"


@contextmanager
def copy_of(sample):
    with tempfile.TemporaryDirectory(prefix="appduct-") as directory:
        yield Path(shutil.copytree(sample, directory, dirs_exist_ok=True))


def check_records(data):
    """The input is a JSON list, which takes the place of a sample's records."""
    try:
        records = [json.dumps(record).encode() for record in json.loads(data)]
    except (ValueError, TypeError, RecursionError):
        return
    with copy_of(SAMPLES[(b'"origin"' in data) + (b'"streams"' in data)]) as directory:
        with closing(sqlite3.connect(directory / "sessions.db")) as database, database:
            keys = [key for (key,) in database.execute("SELECT key FROM records ORDER BY rowid")]
            database.execute("DELETE FROM records")
            database.executemany("INSERT INTO records VALUES (?, ?)", zip(keys, records, strict=False))
        start_twice(directory)


def check_files(data):
    """Each 4 bytes of the input are a file, a place in it, and the byte to put there."""
    with copy_of(SAMPLES[len(data) % len(SAMPLES)]) as directory:
        for at in range(0, min(len(data), 32) - 3, 4):
            path = directory / FILES[data[at] % len(FILES)]
            if path.exists():
                content = bytearray(path.read_bytes())
                content[int.from_bytes(data[at + 1 : at + 3]) % len(content)] = data[at + 3]
                path.write_bytes(content)
        start_twice(directory)


def start_twice(directory):
    for _ in range(2):
        try:
            world, _, restarts = restored(directory, START + 10)
        except AppductError as refusal:
            assert "sessions.db" in refusal.message
            return
        use(world)
        restarts.stopService()


def use(world):
    """Whatever was loaded can be read and ended, and apps can take its aliases."""
    for session in world.call("sessions.list"):
        for method in "events.since", "logs.since", "sessions.describe":
            world.call(method, selector=session["sessionId"])
    world.call("pairings.list")
    for alias in "pixel-8", "iphone-16":
        app = world.app(alias=alias, run="r")
        app.batch(1, "tick")
        [event] = world.call("events.since", selector=alias)["events"]
        assert event["data"]["name"] == "tick"
    world.clock.pump([400, 400])


def record_seeds():
    def records(sample):
        with copy_of(sample) as directory, closing(sqlite3.connect(directory / "sessions.db")) as database:
            rows = database.execute("SELECT record FROM records ORDER BY rowid")
            return b"[%b]" % b",".join(record for (record,) in rows)

    return list(map(records, SAMPLES))


def file_seeds():
    # The records are at the end of the second page.
    return [b"\0\x1f\xf0x", b"\0\x1f\xf0x.", b"\1\0\x30x.", b"\2\0\7\1."]
