"""The middleware for Starlette, FastAPI and other ASGI frameworks, which have no signals."""

from collections.abc import Awaitable, Callable, MutableMapping
from contextvars import ContextVar
from typing import Any, ClassVar

from appduct.app import recording, serving
from appduct.app.stacks import drop_own_frame

_Message = MutableMapping[str, Any]
_Send = Callable[[_Message], Awaitable[None]]

# A mounted app may have the middleware too, and is given the same scope.
_scope_id: ContextVar[int] = ContextVar("appduct_scope", default=0)


class ObserveRequests:
    """`api.add_middleware(ObserveRequests)` lets `App.observe` see the requests that `api` serves."""

    is_in_use: ClassVar[bool] = False

    def __init__(self, app: Callable[..., Awaitable[None]]) -> None:
        self.app = app
        ObserveRequests.is_in_use = True

    async def __call__(
        self, scope: _Message, receive: Callable[[], Awaitable[_Message]], send: _Send
    ) -> None:
        request = None
        is_nested = _scope_id.get() == id(scope) and serving.current()
        if recording.recorders and scope["type"] == "http" and not is_nested:
            _scope_id.set(id(scope))
            request = serving.begin(*serving.asgi_target(scope))
            send = _watching(send, request)
        try:
            await self.app(scope, receive, send)
        except BaseException as error:
            drop_own_frame(error)
            if request:
                _fail(request, error)
            raise
        if request:
            request.finish()


def _watching(send: _Send, request: serving.Request) -> _Send:
    def watch(message: _Message) -> Awaitable[None]:
        if message["type"] == "http.response.start":
            request.status = int(message["status"])
        # Background tasks come after the body. So does the exception, when a framework has answered for it.
        elif not message.get("more_body") and (request.status or 500) < 500:
            request.finish()
        return send(message)

    return watch


def _fail(request: serving.Request, error: BaseException) -> None:
    import asyncio

    if request.is_over:
        return  # It came from a background task, and the server will log it.
    if isinstance(error, Exception):
        request.fail(error)
    try:
        task = asyncio.current_task()
    except RuntimeError:  # Trio.
        task = None
    # The server has yet to log the exception, and does that before the request's task ends.
    if task:
        task.add_done_callback(lambda _: request.finish())
    else:
        request.finish()
