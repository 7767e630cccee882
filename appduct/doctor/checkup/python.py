"""Whether a Python project has the SDK, and uses it. None of the project's code is run to find out."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from appduct.doctor.checkup.apps import Apps
from appduct.doctor.checkup.project import Here
from appduct.doctor.checkup.report import Broken, Report
from appduct.setup.python import install_step, lines_step

_MOST_FILES = 5000
_IMPORTS_THE_SDK = re.compile(rb"(?m)^(\xef\xbb\xbf)?\s*(from|import)\s+appduct(\.app\b|\s+import\s+app\b)")


def check_python(report: Report, here: Here, apps: Apps) -> None:
    # A page's project may have a pyproject.toml for its scripts.
    if not (here.survey.python_framework or (here.is_program and here.is_python)) or apps.programs:
        return
    if not (broken := _first_problem(report, here)):
        return
    # Its pages connect without the SDK.
    if here.is_program and not (apps.pages or here.survey.node_server):
        raise broken
    report.warn(broken.message, broken.mend)


def _first_problem(report: Report, here: Here) -> Broken | None:
    if environment := _environment(here.directory):
        places = "lib/*/site-packages", "Lib/site-packages"
        if not any(any(environment.glob(f"{place}/appduct*.dist-info")) for place in places):
            return Broken(f"The Python SDK is not installed in {environment}.", install_step())
        report.ok(f"The Python SDK is installed in {environment}.")
    else:
        report.warn("No virtual environment was found, so the Python SDK was not looked for.", install_step())
    files = list(islice(_python_files(here.directory), _MOST_FILES))
    if len(files) < _MOST_FILES and not any(map(_imports_the_sdk, files)):
        mend = lines_step(here.directory, here.survey.python_framework)
        return Broken("No Python file here imports `appduct.app`.", mend)
    return None


def _environment(directory: Path) -> Path | None:
    """The active one, or else the project's own. One that sees the system's packages proves nothing."""
    active = [Path(path)] if (path := os.environ.get("VIRTUAL_ENV")) else []
    for place in (*active, *(directory / name for name in (".venv", "venv", "env"))):
        with suppress(OSError):
            is_open = re.search(
                rb"include-system-site-packages *= *true", (place / "pyvenv.cfg").read_bytes()
            )
            return None if is_open else place
    return None


def _python_files(directory: Path) -> Iterator[Path]:
    for parent, directories, names in os.walk(directory):
        if "pyvenv.cfg" in names:
            directories.clear()
        directories[:] = [name for name in directories if name[0] != "." and name != "node_modules"]
        yield from (Path(parent, name) for name in names if name.endswith(".py"))


def _imports_the_sdk(path: Path) -> bool:
    with suppress(OSError):
        return path.is_file() and bool(_IMPORTS_THE_SDK.search(path.read_bytes()))
    return False
