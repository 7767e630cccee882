"""How a client starts a daemon: `python -m appduct.daemon STATE_DIR`.

Standard error holds the reason if it cannot start, and is closed once it is ready.
"""

import os
import sys

from appduct.protocol.errors import AppductError
from appduct.state.directory import StateDir
from appduct.state.lock import try_lock


def main(state: StateDir) -> None:
    # The client has made it. If it is gone, so is the config, and the defaults may not be wanted.
    if not os.path.isdir(state.path):
        sys.exit(f"The state directory {state.path} is gone.")
    # Before the slow imports, so that of ten clients at once, nine lose little.
    lock = try_lock(state)
    # The client reaps this process at once, and so never has the daemon as a child.
    if lock is None or os.fork():
        os._exit(0)
    os.chdir("/")

    from appduct.daemon.run import run

    run(state, lock, _release_stderr)


def _release_stderr() -> None:
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), sys.stderr.fileno())


if __name__ == "__main__":
    try:
        main(StateDir(sys.argv[1]))
    except AppductError as error:
        sys.exit(error.message)
