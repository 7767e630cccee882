"""`appduct mcp`"""

import gc
import os
import sys

import click

from appduct.cli.groups import examples
from appduct.cli.remote import locator


@click.command("mcp", epilog=examples("claude mcp add appduct -- appduct mcp"))
@click.option("--scheme", help="The app's URL scheme, for links. Default: found in the project.")
def command(scheme: str | None) -> None:
    """Serve MCP on stdin and stdout, for an agent's host to run."""
    requests, replies = _take_standard_streams()
    # Importing mcp makes a great many objects that all stay, so collecting among them only costs time.
    gc.disable()
    # The HTTP side of mcp loads uvicorn if it can, and does without if it cannot. Stdio has no use for it.
    sys.modules["uvicorn"] = None  # type: ignore[assignment]
    from pydantic import BaseModel

    # mcp defines over 500 models, and we use a few dozen. With this option each is built on its first use.
    BaseModel.model_config["defer_build"] = True
    from appduct.mcp.stdio import serve

    gc.freeze()
    gc.enable()
    serve(requests, replies, locator(), scheme)
    # A thread may still be waiting on adb or on a daemon, and a normal exit would wait for it.
    sys.stdout.flush()
    os._exit(0)


def _take_standard_streams() -> tuple[int, int]:
    """Moves the client's pipes to descriptors that no `print` and no child process can reach."""
    requests, replies = os.dup(0), os.dup(1)
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return requests, replies
