"""What every trial has: figures, checks, a deadline, and processes that end with it."""

import shutil
import signal
import subprocess
import sys
import tempfile
import traceback
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.soak.watched import WatchedDaemon
from tests.support.daemon import write_config

ROOT = Path(__file__).parents[2]
KIB, MIB = 1024, 1024 * 1024


class CannotRun(Exception):
    """The machine lacks something. The message says how to get it."""


class OutOfTime(BaseException):
    """No `except Exception` inside a trial may hold this up."""


def p99(seconds):
    """In milliseconds."""
    return sorted(seconds)[len(seconds) * 99 // 100] * 1000


class Trial:
    def __init__(self, options):
        self.options, self.is_short = options, options.short
        self.cleanup = ExitStack()
        self._failures = 0

    def run(self, trial, seconds):
        def give_up(*_):
            raise OutOfTime(f"the trial did not end within {seconds} s")

        signal.signal(signal.SIGALRM, give_up)
        signal.alarm(seconds)
        try:
            with self.step():
                trial(self)
        except OutOfTime as error:
            self.check(False, str(error))
        finally:
            signal.alarm(0)
        return not self._failures

    @contextmanager
    def step(self):
        """Ends what was started inside it. An error fails the trial, which then goes on."""
        outer, self.cleanup = self.cleanup, ExitStack()
        try:
            with self.cleanup:
                yield
        except CannotRun as error:
            self.check(False, str(error))
        except Exception:
            self.check(False, traceback.format_exc().rstrip())
        finally:
            self.cleanup = outer

    def size(self, full, short):
        return short if self.is_short else full

    def figure(self, name, value):
        print(f"  {name}: {value}")

    def check(self, holds, claim):
        self._failures += not holds
        print(f"  {'ok' if holds else 'FAIL':6}{claim}")

    def check_none(self, faults, claim):
        self.check(not faults, f"{claim}: {len(faults)} against, such as {faults[:3]}" if faults else claim)

    def check_timing(self, holds, claim):
        """The short form shares its machine, so it only reports."""
        if self.is_short and not holds:
            print(f"  {'slow':6}{claim}")
        else:
            self.check(holds, claim)

    def directory(self):
        path = Path(tempfile.mkdtemp(prefix="appduct-"))
        self.cleanup.callback(shutil.rmtree, path, ignore_errors=True)
        return path

    def daemon(self, preexec_fn=None, **config):
        state_dir = self.directory()
        write_config(state_dir, metricsPort=0, autoSpawn=False, **config)
        daemon = WatchedDaemon(state_dir, preexec_fn=preexec_fn)
        self.cleanup.callback(daemon.close)
        self.cleanup.callback(self._check_log, daemon)
        return daemon.start()

    def spawn(self, *command, **options):
        process = self.cleanup.enter_context(
            subprocess.Popen([str(word) for word in command], **{"cwd": ROOT} | options)
        )
        self.cleanup.callback(process.kill)
        return process

    def spawn_module(self, name, *arguments, **options):
        return self.spawn(sys.executable, "-m", f"tests.soak.{name}", *arguments, **options)

    def _check_log(self, daemon):
        _, found, rest = daemon.log().partition("Traceback")
        if found:
            self.check(False, f"the daemon logged an exception: {found}{rest[:2000]}")
