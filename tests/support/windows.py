"""What the tests' own tools do differently on Windows."""

import hmac
import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

_SCRIPTS = {
    "twistd": "from twisted.scripts.twistd import run; run()",
    "appduct": "import sys; from appduct.cli import main; sys.exit(main())",
}
# Ctrl-C goes to every process of a console, so it is pressed by one that has joined the target's.
_PRESS_CTRL_C = """
import ctypes, sys
kernel, pid = ctypes.windll.kernel32, int(sys.argv[1])
kernel.FreeConsole()
assert kernel.AttachConsole(pid)
handler = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)(lambda _: True)
kernel.SetConsoleCtrlHandler(handler, True)
kernel.ExitProcess(not kernel.GenerateConsoleCtrlEvent(0, 0))
"""


def dial(path, seconds):
    """A socket on which both ends of the control channel have proved themselves."""
    endpoint, nonce = json.loads(Path(path).read_bytes()), os.urandom(16).hex()

    def proof(role):
        signed = f"{role}:{endpoint['port']}:{nonce}:{theirs}"
        return hmac.new(endpoint["secret"].encode(), signed.encode(), "sha256").hexdigest()

    with ExitStack() as unless_proven:
        connected = socket.create_connection(("127.0.0.1", endpoint["port"]), seconds)
        unless_proven.enter_context(connected)
        connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connected.sendall(f"appduct {endpoint['id']} {nonce}\n".encode())
        with connected.makefile() as lines:
            theirs, _, given = lines.readline().strip().partition(" ")
        if given != proof("daemon"):
            raise ConnectionRefusedError
        connected.sendall(f"{proof('caller')}\n".encode())
        unless_proven.pop_all()
    return connected


class ConsoleProcess(subprocess.Popen):
    """A program in a console of its own, with no launcher in between, so that its pid is its own.

    SIGINT and SIGTERM are both Ctrl-C, which is the only such event that Wine has.
    """

    def __init__(self, command, env=None, **options):
        program, *args = map(os.fspath, command)
        if script := _SCRIPTS.get(Path(program).name):
            program, args = sys.executable, ["-c", script, *args]
        if program == sys.executable:
            program, env = sys._base_executable, {**(env or os.environ), "__PYVENV_LAUNCHER__": program}
        super().__init__([program, *args], env=env, creationflags=subprocess.CREATE_NO_WINDOW, **options)

    def send_signal(self, number):
        if number == signal.SIGKILL:
            self.kill()
        elif self.poll() is None:
            assert number in (signal.SIGINT, signal.SIGTERM)
            raising = [sys._base_executable, "-IS", "-c", _PRESS_CTRL_C, str(self.pid)]
            raised = subprocess.run(raising, creationflags=subprocess.DETACHED_PROCESS)
            assert raised.returncode == 0 or self.poll() is not None
