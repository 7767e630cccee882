"""A command's output, and its shell, on Linux and macOS."""

import select
import sys
import time

assert sys.platform != "win32"

# The shell that the inspector quotes its commands for.
SHELL = "sh"
# What to add to a command so that it writes to a pipe, and a person still sees it.
THROUGH_A_PIPE = "| cat"


def shell_word(text: str) -> str:
    """The text as one word of a command that a person is to paste."""
    import shlex

    return shlex.quote(text)


def wait_until_unread(pipe: int) -> None:
    """Returns when the pipe's reader has left."""
    watch = select.poll()
    # macOS reports a hang-up only to a poll that asks to write, and such a poll returns at once.
    watch.register(pipe, select.POLLOUT)
    while not any(state & (select.POLLERR | select.POLLHUP) for _, state in watch.poll()):
        time.sleep(0.2)
