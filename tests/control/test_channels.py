import asyncio
import json
import os
import signal

import pytest

from appduct.control import lasting
from appduct.control.asyncio_channel import AsyncioChannel
from appduct.control.channel import BlockingChannel, run_blocking
from appduct.control.locator import Locator
from appduct.control.messages import NoDaemon
from tests.control.faces import failure
from tests.support.daemon import PATIENCE_SECONDS

WORK = {"name": "work", "args": {}, "timeoutMs": 600_000}


def test_concurrent_calls_each_get_their_own_answer(face, peer):
    calls = [face.start(lasting.call_tool(face, WORK | {"args": {"n": n}})) for n in range(40)]
    frames = [peer.receive() for _ in calls]
    for frame in reversed(frames):
        peer.send("tool_result", id=frame["id"], result=[frame["args"]["n"]] * 20_000)
    for n, call in enumerate(calls):
        assert json.loads(call.result(PATIENCE_SECONDS))["result"] == [n] * 20_000


def test_an_error_leaves_the_channel_usable(face, peer):
    assert failure(face.start(face.request("tools.describe", {"name": "wrok"}))).type == "tool_not_found"
    assert json.loads(face.ask("tools.describe", name="work"))["name"] == "work"


@pytest.mark.parametrize(
    "args",
    [b'{"a":"%b"}' % (b"x" * 2**20), b'{"a":%b}' % (b"[" * 400_000 + b"]" * 400_000)],
    ids=["long", "deep"],
)
def test_a_request_that_the_daemon_cannot_read_fails_alone(face, peer, args):
    wait = face.start(lasting.wait_for_event(face, {"name": "done"}))
    face.until_waiting()
    assert failure(face.start(lasting.call_tool(face, WORK | {"args": args}))).type == "invalid_request"
    peer.post("done")
    assert json.loads(wait.result(PATIENCE_SECONDS))["event"]["seq"] == 1


def test_closing_ends_waits_and_cancels_calls(face, peer):
    wait = face.start(lasting.wait_for_event(face, {"name": "never", "timeoutMs": 600_000}))
    call = face.start(lasting.call_tool(face, WORK))
    sent = peer.receive()
    face.until_waiting()
    face.close()
    for pending in wait, call, face.start(face.request("sessions.list")):
        assert failure(pending).message == "This client is closed."
    cancel = peer.receive()
    assert (cancel["type"], cancel["id"]) == ("tool_cancel", sent["id"])


def test_closing_does_not_wait_for_a_daemon_that_has_stopped_reading(face, daemon, peer):
    face.ask("sessions.list")
    daemon.process.send_signal(signal.SIGSTOP)
    call = face.start(lasting.call_tool(face, WORK | {"args": {"a": "x" * 900_000}}))
    with pytest.raises(TimeoutError):
        call.result(0.2)
    face.close()
    assert failure(call).message == "This client is closed."


@pytest.mark.parametrize("error", [KeyError("mine"), NoDaemon("connection_error", "another client's")])
def test_a_failing_progress_callback_cancels_the_call_and_never_repeats_it(face, peer, error):
    def on_progress(*_):
        raise error

    call = face.start(lasting.call_tool(face, WORK, on_progress))
    peer.send("tool_call_progress", id=peer.receive()["id"], progress=0.5)
    assert call.exception(PATIENCE_SECONDS) is error
    assert peer.receive()["type"] == "tool_cancel"


@pytest.mark.parametrize("kind", ["asyncio"])
def test_cancelling_a_task_cancels_its_call_alone(face, peer):
    cancelled = face.start(lasting.call_tool(face, WORK))
    first = peer.receive()
    kept = face.start(lasting.call_tool(face, WORK))
    second = peer.receive()
    cancelled.cancel()
    cancel = peer.receive()
    assert (cancel["type"], cancel["id"]) == ("tool_cancel", first["id"])
    peer.send("tool_result", id=second["id"], result="kept")
    assert json.loads(kept.result(PATIENCE_SECONDS))["result"] == "kept"


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_stale_connection_is_replaced(face, daemon, how):
    face.ask("daemon.hello")
    daemon.restart(how)
    assert json.loads(face.ask("daemon.hello"))["pid"] == daemon.process.pid


def test_a_connection_that_the_event_loop_has_not_seen_close_is_replaced(daemon):
    async def across_restart():
        channel = AsyncioChannel(Locator())
        await channel.request("daemon.hello")
        daemon.restart(signal.SIGKILL)
        hello = await channel.request("daemon.hello")
        channel.close()
        return json.loads(hello)["pid"]

    assert asyncio.run(across_restart()) == daemon.process.pid


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_an_asyncio_channel_outlives_its_event_loop(daemon):
    channel = AsyncioChannel(Locator())
    for _ in range(2):
        assert asyncio.run(asyncio.wait_for(channel.request("sessions.list"), PATIENCE_SECONDS)) == b"[]"
    channel.close()


def test_requests_that_start_together_share_one_connection(daemon):
    class Counting(Locator):
        connections = 0

        def connect(self, *, start=True):
            self.connections += 1
            return super().connect(start=start)

    async def together(channel):
        answers = await asyncio.gather(*[channel.request("sessions.list") for _ in range(50)])
        channel.close()
        return answers

    locator = Counting()
    assert asyncio.run(together(AsyncioChannel(locator))) == [b"[]"] * 50
    assert locator.connections == 1


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_never_leaves_its_answer_for_the_parent(daemon, peer):
    channel = BlockingChannel(Locator())
    run_blocking(channel.request("sessions.list"))
    child = os.fork()
    if not child:
        try:
            run_blocking(channel.request("tools.call", WORK))
        finally:
            os._exit(0)
    call = peer.receive()
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    peer.send("tool_result", id=call["id"], result="the child's")
    peer.settle()
    assert json.loads(run_blocking(channel.request("daemon.hello"))).get("pid") == daemon.process.pid
    channel.close()
