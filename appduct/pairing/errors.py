"""How pairing fails, in words that fit the CLI, MCP and the Python client alike."""

from typing import Literal

from appduct.protocol.errors import AppductError

Surface = Literal["cli", "mcp", "client"]

_SPELLINGS: dict[Surface, dict[str, str]] = {
    "cli": {"target": "--open", "url": "URL", "ttl_seconds": "--ttl"},
    "mcp": {"app_id": "`appId`", "ttl_seconds": "`ttlSeconds`", "scheme": "The server's `--scheme`"},
    "client": {},
}


class BadArgument(AppductError):
    """An argument of `create_link` is wrong or missing. Each surface has its own name for it."""

    def __init__(self, argument: str, problem: str) -> None:
        super().__init__("invalid_request", problem)
        self.argument = argument

    def on(self, surface: Surface) -> AppductError:
        usual = f"--{self.argument.replace('_', '-')}" if surface == "cli" else f"`{self.argument}`"
        name = _SPELLINGS[surface].get(self.argument, usual)
        return AppductError("usage_error" if surface == "cli" else self.type, f"{name}: {self.message}")


def undelivered(message: str) -> AppductError:
    return AppductError("delivery_error", message)


def bad_file(path: object, problem: str) -> AppductError:
    return AppductError("validation_error", f"{path}: {problem}")
