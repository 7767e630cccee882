"""Times trials, and checks the result of every run."""

import ctypes
import reprlib
import resource
import statistics
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

# Only Linux tells the CPU time of another process finely enough.
HAS_CPU_CLOCKS = sys.platform == "linux"


class Trial(NamedTuple):
    """Only `run` is timed. `observe` turns what it returns into something that must equal `expected`."""

    run: Callable[[], object]
    expected: object
    observe: Callable[[object], object] = lambda result: result


class Effort(NamedTuple):
    seconds: float
    runs: int


def medians(clocked_trials, effort):
    """Seconds for each (clock, trial). Taking turns spreads the machine's other work evenly over them."""
    for clock, trial in clocked_trials:
        _once(clock, trial)
    rounds = []
    deadline = time.monotonic() + effort.seconds
    while len(rounds) < effort.runs or time.monotonic() < deadline:
        rounds.append([_once(clock, trial) for clock, trial in clocked_trials])
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def cpu_of(process):
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(process.pid, ctypes.byref(clock)):
        raise ProcessLookupError(process.pid)
    return time.clock_gettime(clock.value)


def cpu_of_all(processes):
    """The CPU time of this process, of its children that have ended, and of those of these that have not."""
    running = sum(cpu_of(process) for process in processes if process.returncode is None)
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    return running + ended.ru_utime + ended.ru_stime + time.process_time()


def _once(clock, trial):
    began = clock()
    result = trial.run()
    spent = clock() - began
    if (observed := trial.observe(result)) != trial.expected:
        raise AssertionError(f"expected {reprlib.repr(trial.expected)}, got {reprlib.repr(observed)}")
    return spent
