"""The settings of the daemon's process. This loads no Twisted, so a command can check the config cheaply."""

import gc

from appduct.core.config import Config, parse_config
from appduct.protocol.errors import AppductError
from appduct.state.directory import StateDir, read_json_object
from appduct.system import REFUSED_SETTINGS


def load_config(state: StateDir) -> Config:
    return read_config_file(state.file("config.json"))


def read_config_file(path: str) -> Config:
    try:
        written = read_json_object(path) or {}
        for key, reason in REFUSED_SETTINGS.items():
            if written.get(key) is not None:
                raise ValueError(f"`{key}` has no meaning here: {reason}")
        return parse_config(written)
    except ValueError as error:
        raise AppductError("validation_error", f"{path} is invalid: {error}.") from None


def settle_memory() -> None:
    # What exists once the daemon is up stays for good, so collections need not pause to look at it.
    gc.collect()
    gc.freeze()
    # glibc hands large blocks back to the kernel until it has seen a larger one freed (mallopt(3)).
    # Faulting those pages in again for each large frame would double its cost.
    bytes(4 * 1024 * 1024)
