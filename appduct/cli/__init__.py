"""The `appduct` command. A short command's time is nearly all imports, so each loads only its own."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence


def main(args: Sequence[str] | None = None) -> int:
    """Runs this process's one command, and returns its exit code."""
    exit_codes: list[int] = []
    if args is None:
        # Registered first, this runs last. It spares the process freeing every module before it exits.
        atexit.register(lambda: exit_codes and os._exit(exit_codes[0]))
    # The collector would search the imports for garbage, and find none.
    gc.disable()
    from appduct.cli.root import execute

    gc.freeze()
    gc.enable()
    exit_codes.append(execute(list(sys.argv[1:] if args is None else args)))
    return exit_codes[0]
