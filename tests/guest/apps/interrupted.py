"""Ctrl-C ends it before its next step."""

import os
import signal

from guest import step

CASE = {"status": -2, "steps": [1]}

signal.signal(signal.SIGINT, signal.default_int_handler)
for number in 1, 2, 3:
    step(number)
    print("step", number)
    os.kill(os.getpid(), signal.SIGINT)
