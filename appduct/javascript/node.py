"""Finds the user's Node and npm, and runs them."""

import json
import os
import subprocess
from pathlib import Path

from appduct.protocol.errors import AppductError
from appduct.system.programs import find_program

OLDEST_NODE = 20
_LINES_OF_A_FAILURE = 20


def find_node() -> str:
    """The path of Node itself. A version manager's stand-in would choose again in each directory."""
    command = find_program("node")
    if command is None:
        raise _missing(f"`node` is not on PATH. Install Node {OLDEST_NODE} or later")
    asked = run(
        "Node cannot be run", command, "-p", "JSON.stringify([process.versions.node, process.execPath])"
    )
    # A script that NODE_OPTIONS preloads may print first.
    version, path = json.loads(asked.splitlines()[-1])
    if int(version.partition(".")[0]) < OLDEST_NODE:
        raise _missing(f"{command} is version {version}. Install Node {OLDEST_NODE} or later")
    return str(path)


def run_npm(node: str, failure: str, *arguments: str, cwd: Path) -> None:
    """Runs the npm that came with this Node, or else the one on PATH."""
    path = [os.path.dirname(node), *os.get_exec_path()]
    npm = find_program("npm", path)
    if npm is None:
        raise _missing("`npm` is not on PATH. Install npm, which comes with Node")
    run(failure, os.path.abspath(npm), *arguments, cwd=cwd, env=os.environ | {"PATH": os.pathsep.join(path)})


def run(failure: str, *command: str, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    """What the command printed. If it fails, the error has `failure` and the end of its output."""
    try:
        done = subprocess.run(
            command,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        raise AppductError("build_error", f"{failure}: {command[0]}: {error.strerror}.") from None
    if done.returncode != 0:
        ending = (done.stdout + done.stderr).strip().splitlines()[-_LINES_OF_A_FAILURE:]
        raise AppductError("build_error", "\n".join([f"{failure}:", *ending]))
    return done.stdout


def _missing(problem: str) -> AppductError:
    return AppductError("build_error", f"appduct's JavaScript package needs Node and npm, and {problem}.")
