"""What would stop a start on this machine, in a config that is valid. Looking for it changes nothing."""

import os
import socket

from appduct.core.config import Config
from appduct.protocol.errors import AppductError
from appduct.state.directory import StateDir
from appduct.system.serving import group_problem


def check_start(state: StateDir, config: Config) -> None:
    """Leaves out whether the ports are free, since the daemon that runs now may have them."""
    from appduct.state.keys import load_or_make_key

    state.check()
    key_path = state.resolve(config.key_path)
    _check_directory(state, "socketPath", state.socket_path(config.socket_path))
    if os.path.lexists(key_path):
        load_or_make_key(key_path)
    else:
        _check_directory(state, "keyPath", key_path)
    if config.wss_host:
        _check_host(config.wss_host)
    check_group(config, is_for_this_user=True)


def check_group(config: Config, *, is_for_this_user: bool) -> None:
    group = config.socket_group
    if group is not None and (problem := group_problem(group, is_for_this_user=is_for_this_user)):
        raise _refusal("socketGroup", problem)


def _check_directory(state: StateDir, key: str, path: str) -> None:
    directory = os.path.dirname(path)
    if directory != state.path and not (os.path.isdir(directory) and os.access(directory, os.W_OK)):
        raise _refusal(key, f"{directory} is no directory that this user can write in")


def _check_host(host: str) -> None:
    try:
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            probe.bind((host, 0))
    except OSError as error:
        raise _refusal("wssHost", f"nothing can listen on {host}: {error.strerror}") from None


def _refusal(key: str, cause: str) -> AppductError:
    return AppductError("validation_error", f"`{key}` in the config cannot be used: {cause}.")
