import os
import shutil
import sys

import pytest

from appduct.setup.applying import Undo, apply

# Installs as much as init can tell, and notes how it was run. tests/setups runs the real managers.
_MANAGER = """\
import os, pathlib, sys
name = os.path.basename(sys.argv[0])
with open(pathlib.Path.home() / "installs", "a") as log:
    print(name, *sys.argv[1:], file=log)
pathlib.Path("package-lock.json").write_text("new lock")
if os.environ.get("INSTALL_FAILS"):
    sys.exit("ERESOLVE \\x1b[2J")
pathlib.Path("node_modules/appduct").mkdir(parents=True, exist_ok=True)
pathlib.Path("node_modules/appduct/package.json").write_text("{}")
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """The current directory, in a home of its own. PATH has git, and stand-ins for the managers."""
    directory, programs = tmp_path / "shop", tmp_path / "bin"
    directory.mkdir()
    programs.mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    for name in "npm", "pnpm", "yarn", "appduct":
        (programs / name).write_text(f"#!{sys.executable} -IS\n{_MANAGER}")
        (programs / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(programs))
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in [name for name in os.environ if name == "CI" or name.startswith(("GIT_", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(directory)
    return directory


def carry_out(plan):
    with Undo() as undo:
        apply(plan.changes, undo, print)


def files(directory):
    found = (path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in found}
