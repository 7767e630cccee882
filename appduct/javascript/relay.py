"""Runs the package's relay in a Node process of its own, for `appduct relay`."""

import json
import os
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from appduct.javascript.node import find_node
from appduct.protocol.errors import AppductError
from appduct.protocol.text import printable
from appduct.state.directory import StateDir

_LISTEN_ERRORS = {
    "EADDRINUSE": "it is taken, perhaps by another `appduct relay`. Stop that, or change --port",
    "EACCES": "that is not permitted. Change --port",
    "EADDRNOTAVAIL": "that is no address of this machine. Change --host",
}


def script_url(host: str, port: int) -> str:
    reachable = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{reachable}:{port}/appduct.js"


def run_relay(
    package: Path,
    state: StateDir,
    *,
    host: str,
    port: int,
    allowed_hosts: Sequence[str],
    on_listening: Callable[[int], object],
    on_line: Callable[[str], object],
) -> NoReturn:
    """Serves the project in the current directory until this is interrupted."""
    settings = json.dumps({"host": host, "port": port, "allowedHosts": allowed_hosts})
    # Node ends when its stdin closes, so it does not outlive even a kill of this process.
    with subprocess.Popen(
        [find_node(), package / "build/js/standalone.js", settings],
        env=os.environ | {"APPDUCT_STATE_DIR": state.path},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as node:
        assert node.stdout
        try:
            for line in node.stdout:
                match _report(line):
                    case {"port": int(bound)}:
                        on_listening(bound)
                    case {"listenError": str(code)}:
                        cause = _LISTEN_ERRORS.get(code, code)
                        raise AppductError(
                            "connection_error", f"Cannot listen on port {port} of {host}: {cause}."
                        )
                    case {"line": str(text)}:
                        on_line(text)
                    case _:
                        on_line(printable(line.rstrip()))
        finally:
            node.kill()
            node.wait()
    raise AppductError("connection_error", f"The relay's Node process ended, with status {node.returncode}.")


def _report(line: str) -> object:
    """None for what Node itself printed, such as a warning."""
    try:
        return json.loads(line)
    except ValueError:
        return None
