import subprocess

from tests.support.daemon import BIN
from tests.support.environments import ROOT


def assert_formatted(directory, files):
    """As ruff and prettier would leave them, with no settings."""
    if python := [file for file in files if file.suffix == ".py"]:
        for words in ["format", "--diff"], ["check", "--select=E4,E7,E9,F,I"]:
            command = [BIN / "ruff", *words, "--isolated", "--no-cache", *python]
            done = subprocess.run(command, cwd=directory, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
    if written := {file: file.read_text() for file in files if file.suffix == ".ts"}:
        command = [ROOT / "sdk/js/node_modules/.bin/prettier", "--no-config", "--write", *written]
        subprocess.run(command, cwd=directory, check=True, stdout=subprocess.DEVNULL)
        for file, text in written.items():
            assert text == file.read_text()
