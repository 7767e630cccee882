"""How a client starts a daemon: `python -m appduct.daemon STATE_DIR`.

Standard error holds the reason if it cannot start, and is closed once it is ready.
"""

import os
import sys

from appduct.protocol.errors import AppductError
from appduct.state.directory import StateDir
from appduct.system import leave_starter, release_starter, try_lock


def main(state: StateDir) -> None:
    # The client has made it. If it is gone, so is the config, and the defaults may not be wanted.
    if not os.path.isdir(state.path):
        sys.exit(f"The state directory {state.path} is gone.")
    # Before the slow imports, so that of ten clients at once, nine lose little.
    lock = try_lock(state.path)
    if lock is None:
        os._exit(0)
    leave_starter()

    from appduct.daemon.run import run

    run(state, lock, release_starter)


if __name__ == "__main__":
    try:
        main(StateDir(sys.argv[1]))
    except AppductError as error:
        sys.exit(error.message)
