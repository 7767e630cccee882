"""Posting, warnings, backlog and closing, on a fake clock."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from appduct.app import sender
from appduct.protocol.limits import MAX_FRAME_BYTES
from tests.conformance.sdk_script import SdkScript

PIN = "sha256/" + "A" * 43 + "="
ORDER = {"type": "object", "required": ["orderId"]}


def sent_events(sdk):
    sdk.settle()
    return [frame for socket in sdk.host.sockets for frame in socket.frames if frame["type"] == "event"]


def test_an_undeclared_event_warns_sparingly_and_is_posted(sdk, caplog):
    assert all(sdk.app.post_event("cart.typo\x1b") for _ in range(99))
    assert len(sent_events(sdk)) == 99
    assert [(record.name, record.levelname) for record in caplog.records] == [("appduct", "WARNING")] * 2
    assert '"cart.typo\\u001b" is not declared' in caplog.messages[0]


@pytest.mark.parametrize("schema", [ORDER, dict[str, str]])
def test_a_payload_that_fails_its_schema_warns_and_is_posted(sdk, caplog, schema):
    sdk.app.register_event("done", "Done.", schema)
    sdk.app.post_event("done", {"orderId": "o1"})
    assert caplog.messages == []
    sdk.app.post_event("done", {"order": 1})
    assert len(sent_events(sdk)) == 2
    assert '"done" has a payload that fails its schema' in caplog.text


def test_production_neither_checks_nor_warns(caplog):
    sdk = SdkScript(dev=False, pins=[PIN]).handshake()
    sdk.app.register_event("done", "Done.", ORDER)
    sdk.app.post_event("done", 1)
    sdk.app.post_event("undeclared")
    assert (len(sent_events(sdk)), caplog.messages) == (2, [])


def test_none_is_a_payload(sdk):
    sdk.app.post_event("a", None)
    assert sent_events(sdk)[0]["payload"] is None


@pytest.mark.parametrize("name", [None, 7, "\ud83d", "😀" * 2049])
def test_a_bad_name_is_reported_not_raised(sdk, name):
    assert not sdk.app.post_event(name)
    assert [error.type for error in sdk.errors] == ["invalid_event"]


def test_the_frame_limit_is_exact(sdk):
    room = MAX_FRAME_BYTES - len(
        '{"type":"event","session_id":"s1","name":"a","ts":1800000000000,"payload":""}'
    )
    assert [sdk.app.post_event("a", "x" * size) for size in (room, room + 1)] == [True, False]


def test_with_no_session_nothing_is_kept(app):
    assert not app.post_event("a")
    assert (app.errors, app.flush()) == ([], False)


def test_a_backlog_is_bounded_and_each_refusal_is_reported(sdk, monkeypatch):
    monkeypatch.setattr(sender, "MAX_BACKLOG_BYTES", 1_000_000)
    sdk.socket.is_full = True
    queued = [sdk.app.post_event("a", [number, "x" * 100_000]) for number in range(30)]
    assert queued == [True] * 10 + [False] * 20
    assert [error.type for error in sdk.errors] == ["queue_full"] * 20
    sdk.settle()
    sdk.socket.is_full = False
    sdk.socket.listener.on_writable()
    assert [event["payload"][0] for event in sent_events(sdk)] == list(range(10))


def test_with_no_listener_an_overflow_is_logged(caplog):
    sdk = SdkScript().handshake()
    sdk.error_listener.remove()
    sdk.app.register_event("a", "An event.")
    sdk.drop(1006, "")
    for _ in range(256 + 50):
        sdk.app.post_event("a")
    assert [record.levelname for record in caplog.records] == ["ERROR"] * 2


def test_closing_waits_for_a_resume_to_send_the_queue(sdk):
    sdk.drop(1006, "")
    sdk.app.post_event("last")
    sdk.app.close()
    sdk.settle()
    sdk.advance(250)
    sdk.acknowledge()
    assert [event["name"] for event in sent_events(sdk)] == ["last"]
    assert (sdk.app.state, sdk.socket.closed_with["code"], sdk.errors) == ("closed", 1000, [])


def test_closing_gives_up_and_counts_what_was_not_sent(sdk):
    sdk.socket.is_full = True
    sdk.app.post_event("a")
    sdk.app.post_event("b")
    sdk.app.close(timeout=5)
    sdk.settle()
    sdk.advance(4999)
    assert sdk.errors == []
    sdk.advance(1)
    assert [error.message for error in sdk.errors] == ["The session ended with 2 events not sent."]


def test_a_close_that_the_daemon_does_not_answer_is_reported(sdk):
    sdk.socket.answers = False
    sdk.app.post_event("a")
    sdk.app.close(timeout=5)
    sdk.settle()
    sdk.advance(5000)
    assert sdk.socket.is_ended
    assert [error.type for error in sdk.errors] == ["events_lost"]


@given(st.lists(st.sampled_from(["post", "burst", "stall", "flow", "lose", "resume"]), max_size=25))
def test_every_event_is_sent_once_in_order_or_reported(actions):
    sdk, queued, refused = SdkScript().handshake(), [], 0
    for action in [*actions, "resume", "flow"]:
        if action in ("post", "burst"):
            for _ in range(1 if action == "post" else 150):
                number = len(queued) + refused
                if sdk.app.post_event("a", number):
                    queued.append(number)
                else:
                    refused += 1
        elif action in ("stall", "flow"):
            sdk.socket.is_full = action == "stall"
            sdk.socket.listener.on_writable()
        elif action == "lose":
            sdk.drop(1006, "")
        elif sdk.app.state == "reconnecting":
            sdk.advance(250)
            sdk.acknowledge()
    assert [event["payload"] for event in sent_events(sdk)] == queued
    assert len(sdk.errors) == refused
