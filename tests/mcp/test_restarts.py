import signal

import pytest

from tests.mcp.host import details, failure, value
from tests.support.daemon import eventually
from tests.support.raw_app import tool

ANY_STOP = pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])


@ANY_STOP
def test_the_next_request_works(daemon, app, host, how):
    host.settle()
    daemon.restart(how)
    listing = host.start("list_tools")
    host.settle()
    app.resume().declare([tool("run")])
    assert value(host.result(listing))["total"] == 1
    pending = host.start("call_tool", {"name": "run"})
    app.answer("ran")
    assert value(host.result(pending)) == "ran"


@ANY_STOP
def test_a_wait_goes_on(daemon, app, host, how):
    host.settle()
    pending = host.start("wait_for_event", {"name": "paid"})
    host.settle()
    daemon.restart(how)
    app.resume().post("paid", 1)
    event = value(host.result(pending))
    assert (event["payload"], event["sessionId"], event["interruptedAfter"]) == (1, app.id, event["seq"] - 1)


def test_a_call_in_flight_is_not_repeated(daemon, app, host):
    pending = host.start("call_tool", {"name": "run"})
    app.receive()
    daemon.kill()
    result = host.result(pending)
    assert failure(result).startswith("connection_error: ")
    assert details(result) == {"sent": True}


def test_a_request_starts_a_daemon_when_there_is_none(daemon, host):
    host.settle()
    daemon.stop()
    assert failure(host.use("list_tools")).startswith("no_session: ")
    assert eventually(daemon.connect).call("daemon.hello")["onDemand"]


def test_a_daemon_that_cannot_start_is_a_tool_error(start_host, state_dir):
    (state_dir / "config.json").write_text('{"wsPort": 1}')
    assert "wsPort" in failure(start_host().use("list_tools"))
