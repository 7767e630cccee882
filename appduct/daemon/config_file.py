"""Reads and checks config.json. It loads no Twisted, so that a command can check the file cheaply."""

from appduct.core.config import Config, parse_config
from appduct.protocol.errors import AppductError
from appduct.state.directory import StateDir


def load_config(state: StateDir) -> Config:
    try:
        return parse_config(state.read_config())
    except ValueError as error:
        raise AppductError("validation_error", f"{state.file('config.json')} is invalid: {error}.") from None
