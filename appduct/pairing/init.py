"""Writes a project's `.appduct/config.json`."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from appduct.pairing.errors import BadArgument, bad_file
from appduct.pairing.project import (
    CHECKS,
    Project,
    Scheme,
    Settings,
    check_argument,
    config_path,
    environment_scheme,
    read_settings,
)
from appduct.protocol.errors import AppductError
from appduct.state.directory import write_private

_ARGUMENTS = {"appId.ios": "ios_app_id", "appId.android": "android_app_id"}


class Initialised(NamedTuple):
    path: Path
    settings: Settings
    # Where the scheme came from.
    source: str
    created: bool
    changed: bool


def initialise(project: Project, given: Settings, *, force: bool) -> Initialised:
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
    scheme = _scheme(project, given, saved)
    settings = saved | given | {"scheme": scheme.name}
    if settings != saved:
        _write(path, as_config(settings))
    return Initialised(path, settings, scheme.source, created, settings != saved)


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


def _scheme(project: Project, given: Settings, saved: Settings) -> Scheme:
    """A config further up, or the state directory's, is another app's, and is not copied."""
    if "scheme" in given:
        return Scheme(given["scheme"], "--scheme")
    if "scheme" in saved:
        return Scheme(saved["scheme"], ".appduct/config.json")
    if name := environment_scheme():
        return Scheme(name, "APPDUCT_SCHEME")
    return project.discover("APPDUCT_SCHEME", ".appduct/config.json")


def _write(path: Path, config: dict[str, object]) -> None:
    try:
        path.parent.mkdir(exist_ok=True)
        # It holds no secret, and is shared with whoever shares the project.
        mode = path.stat().st_mode if path.exists() else path.parent.stat().st_mode & 0o666
        write_private(os.path.realpath(path), json.dumps(config, indent=2).encode() + b"\n")
        path.chmod(mode)
    except OSError as error:
        raise bad_file(path, f"cannot be written: {error.strerror}.") from None
