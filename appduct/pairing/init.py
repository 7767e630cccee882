"""Writes a project's `.appduct/config.json`."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from appduct.pairing.errors import BadArgument, NoSchemeDeclared, bad_file
from appduct.pairing.project import (
    CHECKS,
    Project,
    Settings,
    check_argument,
    config_path,
    environment_scheme,
    read_settings,
)
from appduct.protocol.errors import AppductError
from appduct.state.directory import write_private

_ARGUMENTS = {"appId.ios": "ios_app_id", "appId.android": "android_app_id"}
_NAMED_SOURCES = ("--scheme", ".appduct/config.json", "APPDUCT_SCHEME")
PYTHON_FILES = (
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "requirements.txt",
    "Pipfile",
    "manage.py",
    "app.py",
    "main.py",
)


class Initialised(NamedTuple):
    path: Path
    settings: Settings
    # Where the scheme came from, and each id that was found.
    sources: dict[str, str]
    # Why a link may not open the app.
    warnings: list[str]
    created: bool
    changed: bool


def initialise(project: Project, given: Settings, *, force: bool, needs_no_link: bool) -> Initialised:
    path = config_path(project.directory)
    if project.is_state_directory(path.parent):
        raise AppductError(
            "usage_error", f"{path.parent} is the daemon's state directory. Run this in the app's project."
        )
    created = not os.path.lexists(path)
    saved = read_settings(path)
    for key, value in given.items():
        argument = _ARGUMENTS.get(key, key)
        check_argument(argument, key, value)
        if saved.get(key, value) != value and not force:
            raise BadArgument(argument, f"{path} already has {saved[key]}. Add --force to replace it.")
    found = _app_ids(project, saved | given)
    try:
        found["scheme"] = _scheme(project, given, saved)
        warnings = project.discovery.warnings() if found["scheme"][1] not in _NAMED_SOURCES else []
    except BadArgument as error:
        is_silent = isinstance(error, NoSchemeDeclared)
        # A Python program needs no link either, and adb hands one to Android with no scheme.
        needs_none = "appId.android" in saved | given | found or is_python_project(project.directory)
        if not needs_no_link and not (is_silent and needs_none):
            raise
        warnings = [] if is_silent else [f"No scheme was saved. For a link, one is {error.message}"]
    settings = saved | given | {key: value for key, (value, _) in found.items()}
    changed = settings != saved
    if changed:
        _write(path, as_config(settings))
    sources = {key: source for key, (_, source) in found.items()}
    return Initialised(path, settings, sources, warnings, created and changed, changed)


def is_python_project(directory: Path) -> bool:
    return any((directory / name).is_file() for name in PYTHON_FILES)


def as_config(settings: Settings) -> dict[str, object]:
    config: dict[str, object] = {}
    app_ids: Settings = {}
    for key in filter(settings.__contains__, CHECKS):
        if key.startswith("appId."):
            app_ids[key.removeprefix("appId.")] = settings[key]
            config["appId"] = app_ids
        else:
            config[key] = settings[key]
    return config


def _app_ids(project: Project, known: Settings) -> dict[str, tuple[str, str]]:
    found = {}
    for platform in "ios", "android":
        # A file that cannot be read is named by the search for the scheme, which can be skipped.
        with suppress(AppductError):
            if f"appId.{platform}" not in known and (app_id := project.discovery.app_id(platform)):
                found[f"appId.{platform}"] = app_id
    return found


def _scheme(project: Project, given: Settings, saved: Settings) -> tuple[str, str]:
    """With its source. A config further up, or the state directory's, is another app's, and is not copied."""
    named = zip((given.get("scheme"), saved.get("scheme"), environment_scheme()), _NAMED_SOURCES, strict=True)
    for scheme, source in named:
        if scheme:
            return scheme, source
    return project.discovery.scheme(_NAMED_SOURCES[1:])


def _write(path: Path, config: dict[str, object]) -> None:
    try:
        path.parent.mkdir(exist_ok=True)
        # It holds no secret, and is shared with whoever shares the project.
        mode = path.stat().st_mode if path.exists() else path.parent.stat().st_mode & 0o666
        write_private(os.path.realpath(path), json.dumps(config, indent=2).encode() + b"\n")
        path.chmod(mode)
    except OSError as error:
        raise bad_file(path, f"cannot be written: {error.strerror}.") from None
