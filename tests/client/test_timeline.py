import pytest

from appduct.client import AppductError, TimelineCall, TimelineEvent, TimelineLog, TimelineRelaunch
from appduct.client.failure_report import watch_session
from tests.core.test_logs import log
from tests.support.raw_app import tool


@pytest.fixture
def peer(daemon, raw_app):
    return raw_app(daemon).claim(run="one").declare([tool("work")])


def test_entries_are_typed_and_their_values_decoded(app, peer, meanwhile):
    calling = meanwhile(app.call, "work", {"n": 2**70})
    error = {"type": "tool_execution_error", "message": "No", "details": {"left": 0}}
    peer.send("tool_error", id=peer.receive()["id"], error=error)
    assert calling.exception()
    peer.post("failed", ["long enough"])
    log(peer, 3, "said")
    peer.leave(1000)
    peer.resume(run="two").declare()
    call, event, gap, logged, relaunch = entries = app.timeline().entries
    assert [each.kind for each in entries] == ["call", "event", "gap", "log", "relaunch"]
    assert list(map(type, (call, event, logged, relaunch))) == [
        *(TimelineCall, TimelineEvent, TimelineLog, TimelineRelaunch)
    ]
    assert (call.args, call.outcome, call.error.details) == ({"n": 2**70}, "error", {"left": 0})
    assert (event.payload, gap.dropped, logged.message, relaunch.run) == (["long enough"], 2, "said", 2)
    cut = app.timeline("fail*", kinds=["event"], payload_max_bytes=3).entries[0]
    assert (cut.payload, cut.payload_preview, cut.truncated) == (None, '["l', True)


def test_a_wait_outlasts_a_restart(daemon, app, peer, meanwhile):
    cursor = app.timeline(last=0).cursor
    assert app.timeline(cursor=cursor, wait_ms=1).entries == ()
    waiting = meanwhile(app.timeline, cursor=cursor, kinds=["event"], wait_ms=60_000)
    peer.leave(1000)
    daemon.restart()
    peer.resume(run="one", continued=True).post("late")
    assert waiting.result().entries[-1].name == "late"


@pytest.mark.parametrize(
    "wrong", [{"cursor": 3}, {"kinds": ["logs"]}, {"wait_ms": "1"}, {"wait_ms": -1}, {"last": 1, "limit": 1}]
)
def test_a_bad_argument_is_refused(app, wrong):
    with pytest.raises(AppductError) as refused:
        app.timeline(**wrong)
    assert refused.value.type == "invalid_request"


def test_a_tests_client_sees_nothing_earlier(peer):
    peer.post("before")
    peer.settle()
    with watch_session(None)[0] as client:
        peer.post("during")
        peer.settle()
        for page in client.timeline(), client.timeline(last=5):
            assert [each.name for each in page.entries] == ["during"]
