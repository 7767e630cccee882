import asyncio
import signal

import pytest

import appduct.client
from appduct.client import AppductError, connect, connect_async, sessions, sessions_async
from tests.control.faces import failure
from tests.support.daemon import PATIENCE_SECONDS
from tests.support.raw_app import tool


def test_a_selector_picks_among_sessions(open_client, daemon, raw_app, meanwhile):
    assert failure(meanwhile(open_client)).type == "no_session"
    one, two = (raw_app(daemon, alias=alias).claim().declare() for alias in ("one", "two"))
    assert failure(meanwhile(open_client)).type == "ambiguous_session"
    assert failure(meanwhile(open_client, "three")).type == "unknown_session"
    assert (open_client("one").session_id, open_client(two.id).alias) == (one.id, "two")
    assert [session.alias for session in sessions()] == ["one", "two"]
    assert asyncio.run(sessions_async()) == sessions()


def test_state_dir_names_the_daemon(open_client, peer, state_dir, tmp_path, monkeypatch):
    tmp_path.chmod(0o777)
    monkeypatch.setenv("APPDUCT_STATE_DIR", str(tmp_path))
    assert open_client(state_dir=state_dir).session_id == peer.id


def test_a_client_never_reaches_the_device_that_takes_its_alias(app, daemon, raw_app, meanwhile):
    wait = meanwhile(app.wait_for_event, "*")
    app.revoke()
    assert raw_app(daemon, alias="phone").claim().declare([tool("work")]).ack["alias"] == app.alias
    for pending in wait, meanwhile(app.call, "work"), meanwhile(app.events):
        assert failure(pending).type == "unknown_session"


def test_a_suspended_session_can_be_read(open_client, peer):
    peer.post("last_words")
    peer.leave(reason="app_backgrounded")
    app = open_client()
    assert (app.session().state, app.session().suspend_reason) == ("suspended", "app_backgrounded")
    assert app.events().events[0].name == "last_words"


def test_a_client_goes_on_after_a_restart(app, daemon, peer, meanwhile):
    daemon.restart(signal.SIGKILL)
    call = meanwhile(app.call, "work", timeout_ms=60_000)
    peer.resume().send("tool_registry_snapshot", tools=[tool("work")])
    peer.send("event_registry_snapshot", events=[])
    peer.answer("back")
    assert call.result(PATIENCE_SECONDS) == "back"


def test_leaving_the_block_closes_the_client(peer):
    async def after_the_blocks():
        async with connect_async() as first, await connect_async() as second:
            assert await first.tools() == await second.tools()
        return await asyncio.gather(first.tools(), second.tools(), return_exceptions=True)

    assert [error.message for error in asyncio.run(after_the_blocks())] == ["This client is closed."] * 2
    with connect() as app:
        pass
    with pytest.raises(AppductError, match="closed"):
        app.tools()


def test_every_public_name_loads():
    assert [name for name in dir(appduct.client) if getattr(appduct.client, name)] == appduct.client.__all__
