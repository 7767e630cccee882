"""What forked children post reaches their parent's session, in real programs against a real daemon."""

import json
import subprocess
import sys

import pytest

from tests.app.test_connecting import payloads
from tests.app.test_programs import run

PRELUDE = """
import json, multiprocessing, os, random, signal, sys, threading, time, warnings
from appduct.app import App, forks
warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
app = App("Forker")
app.register_event("n", "A number.")

def fork(work):
    if pid := os.fork():
        return pid
    try:
        work()
        sys.stdout.flush()
        os._exit(0)
    finally:
        os._exit(1)

def in_child(work):
    assert os.waitpid(fork(work), 0)[1] == 0
"""


def test_a_parent_its_children_and_theirs_keep_one_order(daemon):
    source = """
app.connect()
def grandparent(n):
    app.post_event("n", n + 1)
    in_child(lambda: (app.post_event("n", n + 2), app.log("info", str(n))))
for n in range(0, 90, 3):
    app.post_event("n", n)
    in_child(lambda: grandparent(n))
"""
    run(PRELUDE + source, "-X", "dev")
    assert payloads(daemon) == list(range(90))
    assert [int(log["message"]) for log in daemon.call("logs.since")["logs"]] == list(range(0, 90, 3))


def test_children_that_post_at_once_lose_and_mix_nothing(start_daemon):
    daemon = start_daemon(eventBufferSize=5000)
    source = """
app.connect()
forks.PATIENCE_SECONDS = 30
def post(child):
    sizes = random.Random(child).choices([0, 4000, 9000, 250_000], [200, 5, 5, 1], k=300)
    assert all(app.post_event("n", [child, n, size, str(child) * size]) for n, size in enumerate(sizes))
for pid in [fork(lambda: post(child)) for child in range(4)]:
    assert os.waitpid(pid, 0)[1] == 0
app.close()
"""
    run(PRELUDE + source)
    received, cursor = [], 0
    while (page := daemon.call("events.since", since=cursor))["events"]:
        received += [event["data"]["payload"] for event in page["events"]]
        cursor = page["cursor"]
    assert all(text == str(child) * size for child, _, size, text in received)
    in_order = sorted((each[:2] for each in received), key=lambda each: each[0])
    assert in_order == [[child, n] for child in range(4) for n in range(300)]


def test_a_childs_event_and_log_come_before_the_calls_answer(daemon):
    source = """
def work(n):
    app.post_event("n", n)
    app.log("error", f"problem {n}")
pool = multiprocessing.get_context("fork").Pool(2)
app.register_tool("work", "Works in the pool.", lambda args: pool.apply(work, [args["n"]]))
app.connect()
print(flush=True)
sys.stdin.read()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", PRELUDE + source], **pipes) as program:
        program.stdout.readline()
        for n in range(100):
            assert f"problem {n}" in json.dumps(daemon.call("tools.call", name="work", args={"n": n}))
            assert payloads(daemon)[-1] == n


def test_a_child_of_a_stopped_parent_goes_on_and_what_it_loses_is_told(start_daemon):
    daemon = start_daemon(eventBufferSize=5000)
    source = """
app.connect()
forks.PATIENCE_SECONDS = 0.05
def flood():
    os.kill(os.getppid(), signal.SIGSTOP)
    time.sleep(0.2)
    print(sum(app.post_event("n", "x" * 10_000) for _ in range(3000)))
    for n in range(40):
        app.log("info", f"{n} {'x' * 4000}")
    os.kill(os.getppid(), signal.SIGCONT)
in_child(flood)
app.close()
"""
    queued = int(run(PRELUDE + source))
    assert 0 < queued == daemon.call("sessions.describe")["latestSeq"] < 3000
    page = daemon.call("logs.since", since=0)
    *kept, explanation = page["logs"]
    assert 0 < page["dropped"] == 40 - len(kept)
    assert f"lost {3000 - queued:,} events and {page['dropped']} logs" in explanation["message"]


@pytest.mark.parametrize("ending", ["os._exit(0)", "app.close(); os.close(held); os.wait()"])
def test_a_child_is_told_when_its_parent_has_gone_or_closed(daemon, ending):
    source = f"""
app.connect()
awaited, held = os.pipe()
def outlive():
    os.close(held), os.read(awaited, 1)
    time.sleep(0.2)
    app.log("info", "late")
    print(app.post_event("n", 1))
fork(outlive)
{ending}
"""
    assert run(PRELUDE + source) == "False\n"


def test_a_child_that_closes_its_descriptors_gets_nothing_written_to_its_files(daemon, tmp_path):
    source = f"""
app.connect()
def detach():
    os.closerange(3, 100)
    files = [open({str(tmp_path / "own")!r}, "ab+", buffering=0) for _ in range(50)]
    print(app.post_event("n", 1))
in_child(detach)
"""
    assert (run(PRELUDE + source), (tmp_path / "own").read_bytes()) == ("False\n", b"")


def test_a_child_keeps_what_it_posts_for_itself_while_its_parent_has_not_connected(daemon):
    source = """
def worker():
    app.post_event("n", 1)
    app.connect()
    in_child(lambda: app.post_event("n", 2))
    app.close()
in_child(worker)
assert threading.active_count() == 1
"""
    run(PRELUDE + source)
    assert payloads(daemon) == [1, 2]
