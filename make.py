"""`python make.py demo` and `python make.py test`: the README's two commands, where there is no `make`."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
# Many tests need what Windows lacks, such as fork and pseudo-terminals.
TESTS = ["@tests/windows/selection.txt"] if os.name == "nt" else []
COMMANDS = {
    "demo": [["appduct", "demo"]],
    "test": [
        ["ruff", "check", "."],
        ["ruff", "format", "--check", "."],
        ["mypy"],
        ["lint-imports", "--no-logo"],
        ["pytest", "-q", "-n", "4", "--dist", "worksteal", *TESTS],
    ],
}


def succeeds(program: str, *words: str) -> bool:
    return subprocess.call([PROGRAMS / program, *words], cwd=ROOT) == 0


def install(requirement: str, stamp: Path) -> None:
    """The stamps are the Makefile's own."""
    changed = max((ROOT / name).stat().st_mtime for name in ("setup.cfg", "pyproject.toml"))
    if stamp.exists() and stamp.stat().st_mtime >= changed:
        return
    if not any(PROGRAMS.glob("pip*")):
        venv.create(ENVIRONMENT, with_pip=True)
    if not succeeds("python", "-m", "pip", "install", "--quiet", "--editable", requirement):
        sys.exit(1)
    stamp.touch()


def main(words: list) -> int:
    if words not in (["demo"], ["test"]):
        sys.exit("Usage: python make.py demo|test")
    if sys.version_info < (3, 11):  # noqa: UP036 (it may be started with any Python)
        sys.exit("appduct needs Python 3.11 or later.")
    if words == ["demo"]:
        install(".", ENVIRONMENT / ".installed")
    else:
        install(".[dev]", ENVIRONMENT / ".installed-dev")
    outcomes = [succeeds(*command) for command in COMMANDS[words[0]]]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
