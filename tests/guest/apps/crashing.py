"""Exceptions that nothing catches: in a thread, a task, a console, and then the program's own hook."""

import asyncio
import atexit
import code
import sys
import threading

from guest import step

CASE = {
    "command": "-X dev {file}",
    "status": 1,
    "steps": ["at exit"],
    "logs": ["ValueError: in a thread (in worker)", "KeyError: 'the end'"],
}


def work():
    raise ValueError("in a thread")


async def main():
    await asyncio.to_thread(print, "in a task")


def report(kind, error, trace):
    raise RuntimeError("the hook fails too")


thread = threading.Thread(target=work, name="worker")
thread.start()
thread.join()
asyncio.run(main(), debug=False)
console = code.InteractiveConsole()
console.write = print
console.push("1 / 0")
atexit.register(step, "at exit")
sys.excepthook = report
raise KeyError("the end")
