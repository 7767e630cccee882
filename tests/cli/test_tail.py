import json
import re
import shutil
import signal
import subprocess
import time
from contextlib import ExitStack, contextmanager

import pytest

from tests.cli.running import Background, Terminal, appduct
from tests.support.daemon import PATIENCE_SECONDS, eventually

READY = "ready"


class Following(Background):
    def begin(self, app):
        """Returns once the tail has printed everything that was posted."""
        eventually(lambda: app.post(READY) or self.out)
        app.post(READY, "last")
        eventually(lambda: '"last"' in self.out)
        return self

    @property
    def events(self):
        return [event for event in map(json.loads, self.out.splitlines()) if event["data"]["name"] != READY]

    def expect(self, *names):
        eventually(lambda: len(self.events) >= len(names))
        assert tuple(event["data"]["name"] for event in self.events) == names

    @contextmanager
    def paused(self):
        self.process.send_signal(signal.SIGSTOP)
        yield
        self.process.send_signal(signal.SIGCONT)


@pytest.fixture
def follow():
    with ExitStack() as stack:
        yield lambda app, *words: stack.enter_context(Following("events", "tail", "--json", *words)).begin(
            app
        )


def post(app, *names):
    for name in names:
        app.post(name)
    app.settle()


def latest(app):
    return app.daemon.call("sessions.describe", selector=app.id)["latestSeq"]


def test_it_follows_every_session_from_now_on_and_only_app_events(daemon, raw_app, follow):
    first = raw_app(daemon).claim()
    post(first, "before")
    tail = follow(first)
    later = raw_app(daemon).claim().declare()
    post(later, "a")
    post(first, "b")
    daemon.call("sessions.revoke", selector=later.id)
    post(first, "c")
    tail.expect("a", "b", "c")
    outcome = tail.finish(signal.SIGINT)
    assert (outcome.code, outcome.err) == (0, "")


def test_a_selector_a_name_and_a_cap_narrow_it(daemon, raw_app, follow):
    mine, other = raw_app(daemon, alias="mine").claim(), raw_app(daemon).claim()
    tail = follow(mine, "mine", "--name", "r*", "--payload-max-bytes", "6")
    post(other, "rival")
    mine.post("skipped")
    mine.post("right", "long enough")
    tail.expect("right")
    assert tail.events[0]["data"]["payloadPreview"] == '"long '


def test_last_begins_with_the_newest_matches_of_all_sessions_and_the_breaks_among_them(daemon, raw_app):
    shop, other = raw_app(daemon, alias="shop").claim(run="one"), raw_app(daemon).claim()
    for app, name in (shop, "e1"), (other, "e2"), (shop, "e3"), (other, "e4"), (other, "skipped"):
        post(app, name)
        # Events of two sessions are ordered by the millisecond.
        time.sleep(0.002)
    for run, name in ("two", "e5"), ("three", "e6"):
        shop.leave(1000)
        post(shop.resume(run=run).declare(), name)
    with Background("events", "tail", "--last", "4", "--name", "e*", stderr=subprocess.STDOUT) as tail:
        eventually(lambda: "e6" in tail.out)
        post(other, "e7")
        eventually(lambda: "e7" in tail.out)
        told = re.findall(r"e\d$|^shop: relaunchedAfter: \d", tail.out, re.M)
    assert told == ["e3", "e4", "shop: relaunchedAfter: 2", "e5", "shop: relaunchedAfter: 3", "e6", "e7"]


def test_it_ends_with_its_session_and_does_not_follow_the_alias(daemon, raw_app, follow):
    tail = follow(raw_app(daemon, alias="phone").claim(), "phone")
    post(raw_app(daemon, alias="phone").claim(), "other device")
    outcome = tail.finish()
    assert outcome.code == 71 and "other device" not in outcome.out


def test_after_a_restart_it_prints_what_it_missed_once_and_in_order(daemon, raw_app, follow):
    app, doomed = raw_app(daemon, alias="shop").claim(), raw_app(daemon, alias="doomed").claim()
    tail = follow(app)
    missed = [f"e{number}" for number in range(250)]
    with tail.paused():
        post(app, "a")
        interrupted_after = latest(app)
        daemon.restart()
        post(app.resume(), *missed)
        post(doomed.resume(), "unread")
        daemon.call("sessions.revoke", selector=doomed.id)
        post(raw_app(daemon).claim(), "newcomer")
    eventually(lambda: len(tail.events) >= 252)
    post(app, "live")
    eventually(lambda: len(tail.events) == 253)
    names = [event["data"]["name"] for event in tail.events]
    assert names == ["a", *missed, "newcomer", "live"]
    assert tail.err.count(f"shop: interruptedAfter: {interrupted_after}.") == 1
    assert re.findall(r"(\w+): dropped: (\d+)", tail.err) == [("doomed", "1")]


def test_a_session_of_which_nothing_is_left_ended_unwatched(daemon, raw_app, follow):
    app = raw_app(daemon, alias="shop").claim()
    tail, end = follow(app, "shop"), latest(app)
    with tail.paused():
        daemon.restart()
        daemon.call("sessions.revoke")
        daemon.restart()
    assert tail.finish().code == 71
    assert tail.err.count(f"shop: The session ended unwatched, after #{end}.") == 1


def test_it_starts_no_daemon_and_tells_of_a_crash(daemon, raw_app, follow):
    app = raw_app(daemon, alias="shop").claim()
    tail = follow(app)
    daemon.kill()
    eventually(lambda: "Disconnected" in tail.err)
    time.sleep(2)  # Long enough for a daemon to start, had the tail asked for one.
    assert appduct("daemon", "status").code == 70
    daemon.start()
    post(app.resume(), "after")
    tail.expect("after")
    assert "shop: dropped: " in tail.err


def test_events_that_it_filtered_out_are_no_gap(start_daemon, raw_app, follow):
    daemon = start_daemon(eventBufferSize=4)
    app = raw_app(daemon).claim()
    tail = follow(app, "--name", "r*")
    post(app, *["noise"] * 20)
    daemon.restart()
    post(app.resume(), "right")
    tail.expect("right")
    assert "dropped" not in tail.err


def test_a_lost_socket_is_told_once_and_an_old_one_not_at_all(daemon, raw_app, follow):
    app, idle = raw_app(daemon, alias="shop").claim(), raw_app(daemon, alias="idle").claim()
    idle.leave(4000)
    idle.resume()
    tail = follow(app)
    first = latest(app)
    app.leave(4000)
    post(app.resume(), "a")
    post(app.resume(), "b")
    tail.expect("a", "b")
    assert re.findall(r"(\w+): interruptedAfter: (\d+)", tail.err) == [
        ("shop", str(first)),
        ("shop", str(first + 1)),
    ]


@pytest.mark.parametrize("retained", [4096, 50])
def test_a_slow_reader_catches_up_and_every_event_is_printed_or_counted(
    start_daemon, raw_app, follow, retained
):
    app = raw_app(start_daemon(eventBufferSize=retained)).claim()
    tail = follow(app)
    with tail.paused():
        for number in range(400):
            app.post(str(number), "x" * 50_000)
        app.settle()
    eventually(lambda: '"399"' in tail.out)
    numbers = [int(event["data"]["name"]) for event in tail.events]
    dropped = sum(map(int, re.findall(r"dropped: (\d+)", tail.err)))
    assert "Disconnected" in tail.err
    assert numbers == sorted(set(numbers)) and len(numbers) + dropped == 400
    assert (dropped > 0) == (retained < 400)


def test_it_ends_quietly_when_the_pipe_closes_with_nothing_to_write(daemon):
    with (
        Terminal() as terminal,
        Background("events", "tail", stdout=subprocess.PIPE, stderr=terminal.device) as tail,
    ):
        said = terminal.wait_for("Ctrl-C stops.\r\n")
        tail.process.stdout.close()
        assert tail.process.wait(PATIENCE_SECONDS) == 0
        assert terminal.wait_for("") == said


def test_a_revoked_link_is_no_news_and_each_interruption_is(daemon, raw_app, follow):
    app = raw_app(daemon).claim()
    tail = follow(app)
    daemon.call("sessions.revoke", selector=daemon.call("link.create")["sessionId"])
    for _ in range(3):
        app.leave(4000)
        post(app.resume(), "after")
    tail.expect(*["after"] * 3)
    assert tail.err.count("interruptedAfter") == 3


def remarks(tail):
    return re.findall(r"^shop: (\w+): (\d+)", tail.err, re.MULTILINE)


@pytest.mark.parametrize("is_live", [True, False], ids=["live", "catching up"])
def test_each_relaunch_is_told_once_and_only_a_killed_run_is_a_gap(daemon, launch, follow, is_live):
    app = launch(daemon)
    tail = follow(app, "shop")
    start = latest(app)
    with ExitStack() as behind:
        if not is_live:
            behind.enter_context(tail.paused())
            daemon.restart()
            app.come_back()
        app.post_all("a").exit()
        launch(daemon).exit()
        launch(daemon).post_all("b").lose_socket()
        app = launch(daemon).post_all("c")
    tail.expect("a", "b", "c")
    app.post_all("d")
    tail.expect("a", "b", "c", "d")
    assert [(kind, int(seq) - start) for kind, seq in remarks(tail)] == [
        ("relaunchedAfter", 1),
        ("relaunchedAfter", 1),
        ("interruptedAfter", 2),
        ("relaunchedAfter", 2),
    ]


def test_an_app_that_sends_its_events_again_raises_no_alarm(daemon, launch, follow):
    app = launch(daemon)
    tail = follow(app)
    app.post_all("a").lose_socket()
    app.post_all("b", is_sent=False).come_back()
    tail.expect("a", "b")
    for how, name in (signal.SIGKILL, "c"), (signal.SIGTERM, "d"):
        reconnections = tail.err.count("Reconnected")
        daemon.restart(how)
        eventually(lambda before=reconnections: tail.err.count("Reconnected") > before)
        app.post_all(name, is_sent=False).come_back()
    tail.expect("a", "b", "c", "d")
    assert remarks(tail) == []


def test_an_app_that_is_away_while_the_tail_catches_up_raises_no_alarm(daemon, raw_app, launch, follow):
    app, other = launch(daemon), raw_app(daemon).claim()
    app.lose_socket()
    tail = follow(other)
    app.come_back().post_all("a")
    tail.expect("a")
    assert remarks(tail) == []


def test_what_an_app_lost_is_counted_and_one_that_never_returns_is_a_gap(daemon, launch, follow):
    app = launch(daemon)
    tail = follow(app, "shop")
    app.lose_socket()
    app.post_all("lost", "lost", "kept", is_sent=False).come_back(forgetting=2)
    tail.expect("kept")
    end = latest(app)
    app.lose_socket()
    daemon.call("sessions.prune")
    assert tail.finish().code == 71
    assert remarks(tail) == [("dropped", "2"), ("interruptedAfter", str(end))]


def test_a_new_session_that_numbers_on_from_an_old_one_is_no_gap(daemon, raw_app, follow):
    old = raw_app(daemon, alias="shop").claim()
    tail = follow(old)
    post(raw_app(daemon, alias="shop").claim(), "new")
    tail.expect("new")
    assert tail.events[0]["seq"] > 1 and tail.err == ""


def test_a_daemon_that_lost_its_store_is_a_gap_and_the_tail_goes_on(daemon, state_dir, raw_app, follow):
    app = raw_app(daemon, alias="shop").claim()
    tail, of_one = follow(app), follow(app, "shop")
    with tail.paused():
        daemon.stop()
        for saved in state_dir.glob("sessions*"):
            shutil.rmtree(saved) if saved.is_dir() else saved.unlink()
        daemon.start()
        post(app := raw_app(daemon, alias="shop").claim(), "missed")
    tail.expect("missed")
    post(app, "live")
    tail.expect("missed", "live")
    assert tail.err.count("without its saved sessions") == 1
    code, out, err = of_one.finish()
    assert code == 71 and "without its saved sessions" in err and "missed" not in out


def test_it_ends_with_its_session_though_the_same_app_takes_on_its_history(daemon, launch, follow):
    app = launch(daemon)
    tail, of_all = follow(app, "shop"), follow(app)
    with tail.paused():
        app.post_all("last").exit()
        daemon.call("sessions.prune")
        launch(daemon).post_all("next")
    code, out, _ = tail.finish()
    assert code == 71 and '"name":"last"' in out and "next" not in out
    of_all.expect("last", "next")
    assert of_all.err == ""
