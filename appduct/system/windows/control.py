"""The caller's end of the control socket."""

import _socket
import os
import select
import sys
import time
from collections.abc import Callable

assert sys.platform == "win32"

from appduct.system import loopback
from appduct.system.windows.files import is_locked, open_private

LONGEST_SOCKET_PATH = sys.maxsize
REFUSED_SETTINGS = {
    "socketPath": "Windows has no Unix socket to move. Callers find the daemon through its state directory",
    "socketGroup": "on Windows only the daemon's own user can call it",
}

# Ctrl-C does not end a `select`, and is acted on only after it.
_LONGEST_SELECT_SECONDS = 0.1

has_hung_up: Callable[[_socket.socket], bool] | None = loopback.has_hung_up


def dial(path: str, seconds: float) -> _socket.socket:
    # A killed daemon leaves its file behind, and any program may have its port by now.
    if not is_locked(os.path.dirname(path)):
        raise ConnectionRefusedError
    with open(path, "rb", opener=open_private) as file:
        endpoint = loopback.Endpoint.decode(file.read(4096))
    if endpoint is None:
        raise ConnectionRefusedError
    return loopback.connect(endpoint, seconds)


def input_waiter(connected: _socket.socket) -> Callable[[float], object]:
    def wait(milliseconds: float) -> bool:
        deadline = time.perf_counter() + milliseconds / 1000
        while (left := deadline - time.perf_counter()) > 0:
            if select.select([connected], [], [], min(left, _LONGEST_SELECT_SECONDS))[0]:
                return True
        return False

    return wait
