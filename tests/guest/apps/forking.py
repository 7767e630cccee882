"""Works in a pool, and in a child and a grandchild. It has no other child to wait for."""

import logging
import multiprocessing
import os

from guest import step

# Python 3.12 warns of a fork in a program that has threads, and the socket's is one.
CASE = {
    "command": "-W ignore::DeprecationWarning {file}",
    "steps": [0, 1, 2, "grandchild", "child", "parent"],
    "logs": ["squaring 2"],
}


def square(number):
    step(number)
    logging.warning("squaring %s", number)
    return number**2


with multiprocessing.get_context("fork").Pool(2) as pool:
    print([pool.apply(square, [number]) for number in range(3)], flush=True)
if os.fork() == 0:
    if os.fork() == 0:
        step("grandchild")
        os._exit(4)
    print(os.wait()[1])
    step("child")
    raise SystemExit(5)
print(os.wait()[1])
step("parent")
try:
    os.wait()
except ChildProcessError:
    print("no more children")
