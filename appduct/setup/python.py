"""The lines that connect a Python project. They go in the app's own code, so they are only printed."""

import json
import re
from importlib import metadata
from pathlib import Path

from appduct.pairing.init import PYTHON_FILES
from appduct.protocol.text import printable
from appduct.system.terminal import shell_word

# FastAPI comes before Starlette, which it depends on.
_FRAMEWORKS = ("Django", "FastAPI", "Flask", "Starlette")
# `app` is usually taken, by the framework's own.
_LINES = ["appduct_app = App({name})", "appduct_app.observe()", "appduct_app.connect()"]


def find_python_framework(directory: Path) -> str | None:
    if (directory / "manage.py").is_file() and b"django" in (directory / "manage.py").read_bytes():
        return "Django"
    files = (directory / name for name in PYTHON_FILES)
    # Windows PowerShell's `pip freeze >` writes UTF-16.
    saved = b"\n".join(file.read_bytes().replace(b"\0", b"") for file in files if file.is_file())
    words = set(re.findall(rb"[\w-]+", re.sub(rb"#[^\r\n]*", b"", saved.lower())))
    return next((name for name in _FRAMEWORKS if name.lower().encode() in words), None)


def python_steps(directory: Path, framework: str | None) -> list[str]:
    steps = [install_step(), lines_step(directory, framework)]
    return steps if framework else steps[::-1]


def install_step() -> str:
    return f"In the app's own environment, run `pip install {_sdk_source()}`."


def lines_step(directory: Path, framework: str | None) -> str:
    if not framework:
        lines = "`from appduct.app import App`, `app = App()` and `app.connect()`"
        return f"In your program, add {lines}."
    lines_of_code = [line.format(name=json.dumps(f"{directory.name}-server")) for line in _LINES]
    if framework == "Django":
        wsgi = next(
            (path.relative_to(directory) for path in sorted(directory.glob("*/wsgi.py"))), Path("wsgi.py")
        )
        place, names = f"At the end of {printable(wsgi.as_posix())}", "App"
    elif framework == "Flask":
        place, names = "Beside the `Flask` app", "App"
    else:
        place, names = f"Beside the `{framework}` app, after its other middleware", "App, ObserveRequests"
        lines_of_code.append("app.add_middleware(ObserveRequests)")
    return "\n".join([f"{place}, add:", f"from appduct.app import {names}", *lines_of_code])


def _sdk_source() -> str:
    """The light package, from wherever this command was installed."""
    source = json.loads(metadata.distribution("appduct").read_text("direct_url.json") or "{}")
    if "dir_info" in source:
        return shell_word(f"{source['url']}/sdk/python")
    url = source["url"] if "vcs_info" in source else "<the URL of appduct's repository>"
    return shell_word(f"git+{url}#subdirectory=sdk/python")
