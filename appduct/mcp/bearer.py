"""The token without which the HTTP server answers nothing."""

import hmac
import os
import re
import secrets
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from appduct.protocol.errors import AppductError
from appduct.state.directory import StateDir, write_private


def load_or_make_token(state: StateDir) -> str:
    state.create()
    path = state.file("mcp-token")
    try:
        with suppress(FileExistsError):
            write_private(path, secrets.token_hex(32).encode() + b"\n", overwrite=False)
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            if os.fstat(file.fileno()).st_mode & 0o077:
                raise _unusable(path, "is open to other users. Delete it, and a new one is made")
            token = file.read().strip()
    except OSError as error:
        raise _unusable(path, f"cannot be used: {error.strerror}") from None
    if not re.fullmatch("[!-~]{32,}", token):
        raise _unusable(path, "must be one word of 32 or more ASCII characters. Delete it for a new one")
    return token


def requiring_token(app: ASGIApp, token: str) -> ASGIApp:
    refusal = PlainTextResponse(
        "Send `Authorization: Bearer TOKEN`, with the token from mcp-token in the state directory.\n",
        status_code=401,
        headers={"WWW-Authenticate": "Bearer"},
    )

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        is_allowed = scope["type"] == "lifespan" or _holds(Headers(scope=scope), token)
        await (app if is_allowed else refusal)(scope, receive, send)

    return guard


def _holds(headers: Headers, token: str) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), token.encode())


def _unusable(path: str, cause: str) -> AppductError:
    return AppductError("validation_error", f"The token {path} {cause}.")
