"""The `appduct` command. A short command's time is nearly all imports, so each loads only its own."""

import gc
import sys
from collections.abc import Sequence


def main(args: Sequence[str] | None = None) -> int:
    """Runs this process's one command, and returns its exit code."""
    # Imports make no garbage. Searching them for some, as they load and again at exit, takes a
    # seventh of a short command's time.
    gc.disable()
    from appduct.cli.execution import execute

    gc.freeze()
    gc.enable()
    try:
        return execute(list(sys.argv[1:] if args is None else args))
    finally:
        gc.freeze()
