"""A user's own project, with its own pytest run."""

import subprocess
import sys

from tests.support.daemon import PATIENCE_SECONDS


def run_pytest(directory, files, *options):
    for name, source in files.items():
        (directory / name).write_text(source)
    command = [sys.executable, "-m", "pytest", "-p", "no:twisted", "-p", "no:hypothesispytest", *options]
    return subprocess.run(
        command, cwd=directory, capture_output=True, text=True, timeout=4 * PATIENCE_SECONDS
    )
