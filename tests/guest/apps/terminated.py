"""Has uvicorn imported, and is told to end during a computation that runs no signal handler of Python's."""

import itertools
import signal

import uvicorn  # noqa: F401

# isort: split
import guest  # noqa: F401

CASE = {"signal": "SIGTERM", "status": -15}

print([signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)], flush=True)
sum(itertools.repeat(0))
