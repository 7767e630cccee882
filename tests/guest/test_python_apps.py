"""Ordinary programs do the same with appduct in them as without it, whatever state the daemon is in.

To cover another hook, add a file to `apps/` that imports `guest`. `running.Case` lists what it can set.
"""

import re
import signal
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from tests.guest.running import cases, run
from tests.support.daemon import Daemon, eventually, write_config
from tests.support.forking import fork_daemon

NOT_CONNECTED = r".*appduct has not connected, and goes on trying\..*\n"
# The one line that appduct may add to standard error, in each condition.
NOTICES = {"present": None, "absent": NOT_CONNECTED, "frozen": NOT_CONNECTED, "unused": r".*APPDUCT=on.*\n"}


@contextmanager
def new_daemon():
    with tempfile.TemporaryDirectory(prefix="appduct-") as state_dir:
        write_config(state_dir, autoSpawn=False)
        with closing(Daemon(state_dir, popen=fork_daemon)) as daemon:
            yield daemon


@pytest.fixture(scope="module")
def daemons():
    with new_daemon() as present, new_daemon() as absent, new_daemon() as frozen:
        present.start()
        frozen.start().process.send_signal(signal.SIGSTOP)
        yield {"present": present, "absent": absent, "frozen": frozen}


@pytest.mark.parametrize("case", list(cases()), ids=lambda case: case.name)
def test_it_does_the_same(case, daemons, tmp_path):
    compare(case, daemons, tmp_path)


def compare(case, daemons, tmp_path):
    def run_with_appduct(condition):
        env = {"APPDUCT_STATE_DIR": str(daemons[condition].state_dir)} if condition in daemons else {}
        return run(case, "with_appduct", tmp_path / condition, **env)

    # All at once, since two of them spend most of their time waiting.
    with ThreadPoolExecutor(len(NOTICES)) as pool:
        runs = pool.map(run_with_appduct, NOTICES)
        alone = run(case, "without_appduct", tmp_path / "alone")
    assert alone.status == case.status, alone.stderr
    for (condition, notice), seen in zip(NOTICES.items(), runs, strict=True):
        if notice:
            seen.stderr, count = re.subn(notice, "", seen.stderr)
            assert count == 1, condition
        assert seen == alone, condition
    assert not (tmp_path / "unused/.appduct").exists()

    def read(stream):
        return daemons["present"].call(f"{stream}.since", selector=alias, since=0)[stream]

    alias = case.name.replace("_", "-")
    eventually(lambda: daemons["present"].call("sessions.describe", selector=alias)["state"] == "suspended")
    assert [event["data"]["payload"] for event in read("events")] == case.steps
    assert set(case.logs) <= {log["message"] for log in read("logs")}
