"""Users' virtual environments, made outside the checkout."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.daemon import BIN

ROOT = Path(__file__).parents[2]
_LONGEST_SECONDS = 1200


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=_LONGEST_SECONDS, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy_of_the_checkout(place):
    """Its files as they are now, with nothing that git ignores."""
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(None, listed.split("\0")):
        if os.path.lexists(ROOT / name):
            (place / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, place / name, follow_symlinks=False)
    return place


def git_url_of_the_checkout(place):
    repository = copy_of_the_checkout(place)
    author = "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"
    for command in ["init"], ["add", "."], [*author, "commit", "-m", "Everything"]:
        run("git", *command, cwd=repository)
    return f"git+{repository.as_uri()}"


class Environment:
    def __init__(self, place, *requirements):
        self.place, self.bin = place, place / "bin"
        run(sys.executable, "-m", "venv", "--without-pip", place)
        self.install(*requirements)

    def install(self, *requirements):
        self._pip("install", "--quiet", "--no-compile", *requirements)

    def versions(self):
        return dict(line.lower().split("==") for line in self._pip("list", "--format=freeze").split())

    def javascript_sources(self):
        code = "from appduct.javascript.sources import read_sources; print(read_sources())"
        return ast.literal_eval(run(self.bin / "python", "-c", code, cwd=self.place))

    def python(self, *arguments, cwd=None, daemon_bin=BIN):
        """Runs its Python, with the commands of another environment on PATH."""
        env = os.environ | {"PATH": f"{daemon_bin}:{os.defpath}", "DAEMON_BIN": str(daemon_bin)}
        # Only what is imported gets compiled, and then only once.
        env.pop("PYTHONDONTWRITEBYTECODE", None)
        options = {"capture_output": True, "text": True, "timeout": _LONGEST_SECONDS}
        return subprocess.run([self.bin / "python", *arguments], cwd=cwd or self.place, env=env, **options)

    def _pip(self, *arguments):
        return run(sys.executable, "-m", "pip", "--python", self.bin / "python", *arguments, cwd=self.place)
