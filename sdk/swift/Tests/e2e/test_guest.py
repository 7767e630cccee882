"""A program ends as it would without the SDK, whatever the daemon does."""

import signal

import pytest


def test_appduct_off_makes_a_debug_build_inert_and_silent(daemon, start_app, monkeypatch):
    monkeypatch.setenv("APPDUCT", "off")
    app = start_app(daemon)
    app.wait_for_output("idle")
    assert app.log.read_text().splitlines() == ["live: false", "state(Appduct.ConnectionState.idle)"]
    assert daemon.call("sessions.list") == []
    assert app.stop() == 0


@pytest.mark.parametrize("how", [signal.SIGSTOP, signal.SIGKILL])
def test_a_frozen_or_absent_daemon_does_not_keep_a_program_from_exiting(app, how):
    app.daemon.process.send_signal(how)
    try:
        assert app.stop() == 0
    finally:
        app.daemon.process.send_signal(signal.SIGCONT)
