"""The requests that take time, carried across a restart of the daemon."""

import json
import time
from collections.abc import Callable

from appduct.control.channel import Channel
from appduct.control.messages import ConnectionLost, NoDaemon, OnNotice, Params, RemoteError, encoded_details
from appduct.control.rawjson import encode_object, members
from appduct.protocol.errors import AppductError
from appduct.protocol.limits import call_timeout_ms, wait_timeout_ms

OnProgress = Callable[[float | None, str | None], None]
OnHint = Callable[[str], None]

RECONNECT_SECONDS = 0.1


async def read(channel: Channel, method: str, params: Params | None = None) -> bytes:
    """A request that changes nothing, and so is asked again if the daemon went away under it."""
    try:
        return await channel.request(method, params)
    except ConnectionLost:
        await channel.sleep(RECONNECT_SECONDS)
        return await channel.request(method, params)


async def wait_for_session(channel: Channel, selector: str, timeout_ms: int | None = None) -> bytes:
    return await _keep_asking(channel, "sessions.wait", {"selector": selector, "timeoutMs": timeout_ms})


async def wait_for_event(channel: Channel, params: Params, on_hint: OnHint | None = None) -> bytes:
    """`events.wait`. After a restart it goes on with its session's id, its cursor and its first deadline."""
    params = {**params, "notices": True}

    def take_notice(kind: str, data: bytes) -> None:
        if kind == "waiting":
            params.update(json.loads(data))
        elif on_hint:
            on_hint(json.loads(data))

    return await _keep_asking(channel, "events.wait", params, take_notice)


async def call_tool(
    channel: Channel,
    params: Params,
    on_progress: OnProgress | None = None,
    on_hint: OnHint | None = None,
    on_called: Callable[[bytes], None] | None = None,
) -> bytes:
    """`tools.call`. A call is never repeated, but the wait of its `waitFor` outlasts a restart.

    `on_called` is given the call's own answer when that wait goes on after it.
    """
    waiting: dict[str, bytes] = {}
    waiting_since = 0.0

    def take_notice(kind: str, data: bytes) -> None:
        nonlocal waiting_since
        if kind == "waiting":
            waiting.update(members(data))
            waiting_since = time.monotonic()
            if on_called:
                on_called(waiting["call"])
        elif kind == "hint" and on_hint:
            on_hint(json.loads(data))
        elif kind == "progress" and on_progress:
            progress = json.loads(data)
            on_progress(progress.get("progress"), progress.get("message"))

    wait_for = params.get("waitFor")
    if wait_for or on_progress:
        params = {**params, "notices": True}
    began, was_turned_away = time.monotonic(), False
    while True:
        try:
            # Starting a daemon for a call that one turned away would undo a `daemon stop`.
            return await channel.request("tools.call", params, take_notice, start=not was_turned_away)
        except RemoteError as error:
            # No app can send this type, so the call is known not to have gone out.
            if error.type != "daemon_stopping":
                raise
            was_turned_away = True
        except NoDaemon:
            if not was_turned_away:
                raise
            if time.monotonic() > began + call_timeout_ms(_asked_timeout(params)) / 1000:
                message = "The daemon stopped before it sent the call, and has not come back."
                raise AppductError("connection_error", message, {"sent": False}) from None
        except ConnectionLost:
            if waiting and isinstance(wait_for, dict):
                return await _finish_wait(channel, wait_for, waiting, waiting_since)
            message = "The daemon went away during the call. The tool may have run."
            raise AppductError("connection_error", message, {"sent": True}) from None
        await channel.sleep(RECONNECT_SECONDS)


def _asked_timeout(params: Params) -> int | None:
    asked = params.get("timeoutMs")
    return asked if isinstance(asked, int) else None


async def _finish_wait(channel: Channel, wait_for: Params, waiting: dict[str, bytes], began: float) -> bytes:
    call = members(waiting["call"])
    params = {**wait_for, "selector": waiting["selector"], "since": call["cursor"]}
    try:
        outcome = await _keep_asking(channel, "events.wait", params, lost_wait_began=began)
    except AppductError as error:
        known = members(encoded_details(error) or b"{}")
        message = f"The call ran, but its wait failed. {error.message}"
        raise RemoteError(error.type, message, encode_object({"called": True, **call, **known})) from None
    return encode_object({**call, **members(outcome)})


async def _keep_asking(
    channel: Channel,
    method: str,
    params: Params,
    on_notice: OnNotice | None = None,
    lost_wait_began: float | None = None,
) -> bytes:
    timeout_ms = wait_timeout_ms(_asked_timeout(params))
    deadline = (lost_wait_began or time.monotonic()) + timeout_ms / 1000
    if lost_wait_began is None:
        try:
            return await channel.request(method, params, on_notice)
        except ConnectionLost:
            pass
    while True:
        await channel.sleep(RECONNECT_SECONDS)
        params["timeoutMs"] = max(1, round((deadline - time.monotonic()) * 1000))
        try:
            return await channel.request(method, params, on_notice, start=False)
        except (ConnectionLost, NoDaemon):
            if time.monotonic() >= deadline:
                message = "The daemon went away, and was not back before the wait ran out."
                raise AppductError("connection_error", message) from None
