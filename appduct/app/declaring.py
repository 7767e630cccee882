"""The part of `App` that registers tools and declares events."""

import inspect
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar, overload

from appduct.app.handlers import (
    Handler,
    Invoke,
    docstring_of,
    name_of,
    result_type,
    spread_arguments,
    whole_arguments,
)
from appduct.app.registry import DeclaredEvent, Entry, Registration, Registry, Tool
from appduct.app.schemas import SchemaSource, outgoing_schema_from, schema_from
from appduct.app.session import AppParts, Session
from appduct.protocol.text import quoted

_Function = TypeVar("_Function", bound=Handler)
_Entry = TypeVar("_Entry", bound=Entry)


class Declaring:
    _parts: AppParts
    _session: Session | None
    _lock: threading.RLock

    @overload
    def tool(self, function: _Function) -> _Function: ...

    @overload
    def tool(
        self,
        *,
        name: str | None = None,
        description: str | None = None,
        output_schema: SchemaSource = None,
        annotations: Mapping[str, bool] | None = None,
        timeout_ms: int | None = None,
        group: str | None = None,
    ) -> Callable[[_Function], _Function]: ...

    def tool(
        self,
        function: Handler | None = None,
        *,
        name: str | None = None,
        description: str | None = None,
        output_schema: SchemaSource = None,
        annotations: Mapping[str, bool] | None = None,
        timeout_ms: int | None = None,
        group: str | None = None,
    ) -> Handler:
        """Register a function as a tool, with its name, docstring and annotations as the descriptor."""

        def register(function: Handler) -> Handler:
            tool_name = name_of(function) if name is None else name
            with _naming("tool", tool_name):
                text = description or docstring_of(function)
                if not text:
                    raise ValueError("it needs a docstring or a `description`")
                invoke, arguments = spread_arguments(function)
                fields = {
                    "input_schema": arguments,
                    "output_schema": outgoing_schema_from(
                        result_type(function) if output_schema is None else output_schema, "the result"
                    ),
                    "annotations": annotations,
                    "timeout_ms": timeout_ms,
                    "group": group,
                }
                self._add_tool(tool_name, text, function, invoke, fields)
            return function

        return register if function is None else register(function)

    def register_tool(
        self,
        name: str,
        description: str,
        handler: Handler,
        *,
        input_schema: SchemaSource = None,
        output_schema: SchemaSource = None,
        annotations: Mapping[str, bool] | None = None,
        timeout_ms: int | None = None,
        group: str | None = None,
    ) -> Registration:
        """Register `handler()`, `handler(args)` or `handler(args, context)`. Raises ValueError."""
        with _naming("tool", name):
            fields = {
                "input_schema": schema_from(input_schema, "`input_schema`"),
                "output_schema": outgoing_schema_from(output_schema, "`output_schema`"),
                "annotations": annotations,
                "timeout_ms": timeout_ms,
                "group": group,
            }
            return self._add_tool(name, description, handler, whole_arguments(handler), fields)

    def register_event(
        self, name: str, description: str, payload_schema: SchemaSource = None
    ) -> Registration:
        """Declare an event, so that callers can list it. Raises ValueError."""
        with _naming("event", name):
            schema = outgoing_schema_from(payload_schema, "`payload_schema`")
            descriptor = self._parts.events.describe(name, description, {"payload_schema": schema})
            return self._add(self._parts.events, DeclaredEvent(name, descriptor, schema))

    def _add_tool(
        self, name: str, description: str, handler: Handler, invoke: Invoke, fields: Mapping[str, Any]
    ) -> Registration:
        descriptor = self._parts.tools.describe(name, description, fields)
        is_async = inspect.iscoroutinefunction(handler)
        schemas = fields["input_schema"], fields["output_schema"]
        self._parts.runner.notice_running_loop()
        return self._add(
            self._parts.tools, Tool(name, descriptor, invoke, is_async, *schemas, fields["timeout_ms"])
        )

    def _add(self, registry: Registry[_Entry], entry: _Entry) -> Registration:
        def announce(latest: _Entry | None) -> None:
            if self._session:
                self._parts.handoff.run(partial(self._session.sender.announce, registry, entry.name, latest))

        def remove() -> None:
            with self._lock:
                if registry.remove(entry):
                    announce(None)

        with self._lock:
            registry.add(entry)
            announce(entry)
        return Registration(remove)


@contextmanager
def _naming(kind: str, name: object) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"The {kind} {quoted(str(name))} cannot be registered: {error}") from error.__cause__
