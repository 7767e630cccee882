"""What a tool's handler is given: its args, as its signature asks for them, and its context."""

import concurrent.futures
import functools
import inspect
import sys
import threading
import types
import typing
from collections.abc import Callable
from typing import Any

from appduct.app.schemas import Schema, SchemaSource, arguments_schema
from appduct.app.type_hints import Member, OtherKeywords, split_annotated


class ToolContext:
    """A handler's view of its call. Usable from any thread."""

    def __init__(self, report_progress: Callable[[float | None, str | None], None]) -> None:
        self._report_progress = report_progress
        self._cancelled = threading.Event()
        self._lock = threading.Lock()
        self._on_cancel: list[Callable[[], object]] = []

    @property
    def cancelled(self) -> bool:
        """True after the deadline, a cancel or a lost socket. The result will be discarded."""
        return self._cancelled.is_set()

    def wait_cancelled(self, timeout: float | None = None) -> bool:
        """Sleep until the call is cancelled (True) or `timeout` seconds have passed (False)."""
        return self._cancelled.wait(timeout)

    def progress(self, progress: float | None = None, message: str | None = None) -> None:
        """Tell the caller how far the work is. It does nothing once the call is over."""
        self._report_progress(progress, message)

    def _when_cancelled(self, action: Callable[[], object]) -> None:
        with self._lock:
            if not self.cancelled:
                self._on_cancel.append(action)
                return
        action()

    def _cancel(self) -> None:
        with self._lock:
            self._cancelled.set()
        for action in self._on_cancel:
            action()


Handler = Callable[..., Any]
Invoke = Callable[[Any, ToolContext], Any]


def spread_arguments(function: Handler) -> tuple[Invoke, Schema]:
    """For a function whose parameters are the tool's args: its caller and its input schema."""
    signature = _signature(function)
    # What a partial has bound is the app's own, so callers neither see it nor change it.
    bound = function.keywords if isinstance(function, functools.partial) else {}
    members, context_names, others = [], [], None
    for name, parameter in signature.parameters.items():
        if parameter.kind is parameter.VAR_POSITIONAL or name in bound:
            continue
        hint = _resolved(function, parameter.annotation, f"`{name}`")
        if parameter.kind is parameter.VAR_KEYWORD:
            others = OtherKeywords(hint, frozenset({*signature.parameters, *bound} - {name}))
        elif _is_context(hint):
            context_names.append(name)
        else:
            members.append(Member(name, name, hint, parameter.default))
    by_position = [each for each in signature.parameters.values() if each.kind is each.POSITIONAL_ONLY]

    def invoke(args: dict[str, Any], context: ToolContext) -> Any:
        given = args | bound | dict.fromkeys(context_names, context)
        positional = [given.pop(each.name, each.default) for each in by_position]
        return function(*positional, **given)

    return invoke, arguments_schema(members, others)


def name_of(function: Handler) -> str:
    function = _behind_partials(function)
    return getattr(function, "__name__", type(function).__name__)


def docstring_of(function: Handler) -> str | None:
    function = _behind_partials(function)
    call = inspect.getattr_static(type(function), "__call__", None)
    return (inspect.isfunction(call) and inspect.cleandoc(call.__doc__ or "")) or inspect.getdoc(function)


def whole_arguments(handler: Handler) -> Invoke:
    """For a handler that takes nothing, the args, or the args and a parameter named `context`."""
    if not callable(handler):
        raise ValueError(f"the handler is not callable: {handler!r}")
    signature = _signature(handler)
    wants_context = "context" in signature.parameters
    wants_args = len(signature.parameters) > wants_context

    def call(function: Handler, args: Any, context: ToolContext | None) -> Any:
        positional = (args,) if wants_args else ()
        return function(*positional, context=context) if wants_context else function(*positional)

    try:
        call(signature.bind, None, None)
    except TypeError as error:
        raise ValueError(
            f"the handler takes {signature}, not (), (args) or (args, context); "
            "to have args spread over parameters, use App.tool"
        ) from error
    return lambda args, context: call(handler, args, context)


def result_type(function: Handler) -> SchemaSource:
    returns = _resolved(function, _signature(function).return_annotation, "the result")
    kind = typing.get_origin(returns) or returns
    if kind is concurrent.futures.Future or hasattr(kind, "__await__"):
        returns = (Any, *typing.get_args(returns))[-1]
    return None if returns in (Any, object, None, type(None)) else returns


def _is_context(hint: Any) -> bool:
    base, _ = split_annotated(hint)
    return base in (ToolContext, ToolContext | None)


def _behind_partials(function: Handler) -> Handler:
    # One that has a name was given it, with a docstring, by `update_wrapper`.
    while isinstance(function, functools.partial) and not hasattr(function, "__name__"):
        function = function.func
    return function


def _signature(function: Handler) -> inspect.Signature:
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        # By default it evaluates each annotation, and raises for a name that only a type checker has.
        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    return inspect.signature(function)


def _resolved(function: Handler, annotation: Any, owner: str) -> Any:
    """An annotation from the signature, which any callable has, read in the module of the code behind it."""
    if annotation is inspect.Signature.empty:
        return Any
    source = inspect.unwrap(_behind_partials(function))
    if not inspect.isroutine(source):
        kind: Any = source if isinstance(source, type) else type(source)
        source = inspect.unwrap(kind.__init__ if kind is source else kind.__call__)
    annotated = types.SimpleNamespace(
        __annotations__={owner: annotation}, __type_params__=getattr(source, "__type_params__", ())
    )
    names = getattr(source, "__globals__", {})
    # A program needs `ToolContext` for nothing but annotations, so linters move its import out of reach.
    ours = {} if "ToolContext" in names else {"ToolContext": ToolContext}
    try:
        return typing.get_type_hints(annotated, names, ours, include_extras=True)[owner]
    except (NameError, TypeError, AttributeError, SyntaxError) as error:
        advice = ". Import it outside `if TYPE_CHECKING:`" if isinstance(error, NameError) else ""
        raise ValueError(f"the annotation of {owner} cannot be resolved: {error}{advice}") from error
