import json

import pytest

from tests.export.recording import Recording
from tests.support.images import DATA, IMAGE

LARGE = "茶" * 133_000


@pytest.fixture
def long():
    """Three events to a page would be too many."""
    recording = Recording()
    recording.begin("finish")
    for number in range(5):
        recording.post(f"e{number}", LARGE if number < 3 else None)
    return recording


def names(entries):
    return [entry.name for entry in entries]


def test_a_range_is_read_over_several_pages(long):
    assert names(long.entries(limit=4)) == ["finish", "e0", "e1", "e2"]
    assert names(long.entries(last=5)) == ["e0", "e1", "e2", "e3", "e4"]


def test_a_call_that_ends_between_pages_is_one_entry(long):
    answers = [lambda: long.app.answer(7)]
    long.after_a_read = lambda: answers and answers.pop()()
    call, *events = long.entries()
    assert (call.outcome, bytes(call.result), names(events)) == ("ok", b"7", ["e0", "e1", "e2", "e3", "e4"])


def test_an_app_that_goes_on_posting_does_not_keep_it_reading():
    recording = Recording()
    recording.after_a_read = lambda: [recording.post("more", LARGE) for _ in range(3)]
    recording.after_a_read()
    assert len(recording.entries()) <= 4


def test_events_are_redacted_for_an_export_alone():
    recording = Recording(redactKeys=["cardPin"])
    recording.post("paid", {"card_pin": 4711, "url": "/a?token=abc123"})
    (event,) = recording.entries()
    assert json.loads(bytes(event.payload)) == {"card_pin": "[redacted]", "url": "/a?token=[redacted]"}
    assert "4711" not in recording.entries(payload_max_bytes=20)[0].payload_preview
    assert recording.entries(text="4711") == []
    assert recording.world.call("timeline.read", text="4711")["entries"][0]["payload"]["card_pin"] == 4711


def test_images_are_left_out_unless_asked_for():
    recording = Recording()
    recording.call("add_todo", {"photo": IMAGE}, IMAGE)
    recording.post("drawn", IMAGE)
    for images in False, True:
        call, event = recording.entries(images)
        assert [DATA.encode() in bytes(each) for each in (call.args, call.result, event.payload)] == [
            images
        ] * 3
