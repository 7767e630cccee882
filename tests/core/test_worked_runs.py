"""Plays the steps of docs/5-internals/runs.md, and checks its diagram and its table."""

import re
from pathlib import Path

import pytest

from tests.core.test_relaunches import launch

PAGE = (Path(__file__).parents[2] / "docs/5-internals/runs.md").read_text()


@pytest.fixture(autouse=True)
def _three_runs(world):
    a = launch(world, "A")
    a.batch(1, "A1", "A2", "A3")
    a.leave("connection_lost")
    world.clock.advance(5)
    assert a.resume(run="A", posted=7, continued=True).ack["events_received"] == 3
    a.batch(6, "A6", "A7")
    a.leave("app_closed")
    b = launch(world, "B")
    b.batch(1, "B1", "B2")
    b.leave("connection_lost")
    launch(world, "C").batch(1, "C1")


def test_the_diagram_has_each_events_seq(world):
    runs, numbers, seqs = (re.search(rf"^{row}  .*", PAGE, re.M)[0] for row in ("run", "number", "seq"))
    drawn = {
        runs[: seq.start() + 1].split()[-1] + numbers[seq.start()]: int(seq[0])
        for seq in re.finditer(r"\d+", seqs)
    }
    assert drawn == {event["data"]["name"]: event["seq"] for event in world.call("events.since")["events"]}


def test_the_table_has_what_each_reader_is_told(world):
    rows = [[cell.strip() for cell in row.split("|")] for row in re.findall(r"^\| (\d.*)\|$", PAGE, re.M)]
    assert rows
    for since, limit, seqs, *fields in rows:
        page = world.call("events.since", since=int(since), limit=int(limit))
        told = [
            str(page.get(name, "")) for name in ("cursor", "dropped", "relaunchedAfter", "interruptedAfter")
        ]
        assert (", ".join(str(event["seq"]) for event in page["events"]), told) == (seqs, fields)
