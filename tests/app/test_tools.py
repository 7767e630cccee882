"""From Python functions and types to descriptors, args and results."""

import dataclasses
import datetime
import math
from concurrent.futures import Future
from typing import TypedDict

import attrs
import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appduct.app import App, ToolContext
from appduct.app.encoding import cut_text
from appduct.app.stacks import stack_of
from appduct.protocol.limits import MAX_REGISTRY_ENTRIES


@dataclasses.dataclass
class DataLine:
    sku: str
    quantity: int = 1


@attrs.define
class AttrsLine:
    sku: str
    quantity: int = 1


class DictLine(TypedDict):
    sku: str
    quantity: int


@dataclasses.dataclass
class Tree:
    children: list["Tree"]


def descriptor(sdk):
    sdk.settle()
    return sdk.next_frame()["tool"]


def call(sdk, name, **args):
    """The result, or the error's type and message."""
    sdk.receive({"type": "tool_call", "session_id": "s1", "id": "c", "name": name, "args": args})
    sdk.settle()
    reply = sdk.socket.frames.pop()
    return reply["result"] if "result" in reply else f"{reply['error']['type']}: {reply['error']['message']}"


def test_a_function_gives_the_whole_descriptor(sdk):
    @sdk.app.tool(group="cart")
    def add_item(sku: str, context: ToolContext, quantity: int = 1) -> dict[str, int]:
        """Put an item in the cart.

        It stays there.
        """
        return {sku: quantity + context.cancelled}

    assert descriptor(sdk) == {
        "name": "add_item",
        "description": "Put an item in the cart.\n\nIt stays there.",
        "group": "cart",
        "input_schema": {
            "type": "object",
            "properties": {"sku": {"type": "string"}, "quantity": {"type": "integer", "default": 1}},
            "required": ["sku"],
            "additionalProperties": False,
        },
        "output_schema": {"type": "object", "additionalProperties": {"type": "integer"}},
    }
    assert call(sdk, "add_item", sku="A1") == {"A1": 1}
    assert call(sdk, "add_item", sku="A1", quantity=2**70) == {"A1": 2**70}


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ({}, "sku"),
        ({"sku": 1}, "$.sku"),
        ({"sku": "A", "quantity": "2"}, "$.quantity"),
        ({"sku": "A", "qty": 2}, "qty"),
    ],
)
def test_bad_args_name_the_field(sdk, args, cause):
    @sdk.app.tool
    def add(sku: str, quantity: int = 1):
        """Adds."""

    answer = call(sdk, "add", **args)
    assert answer.startswith("tool_input_validation_error") and cause in answer


def test_args_become_instances_and_defaults_need_not_be_json(sdk):
    unset = object()

    @sdk.app.tool
    def plan(line: DataLine, day: datetime.date, note=unset):
        """Plans."""
        return [line.quantity, day + datetime.timedelta(1), note is unset]

    assert call(sdk, "plan", line={"sku": "A"}, day="2030-01-31") == [1, "2030-02-01", True]


def test_a_future_is_described_by_its_result(sdk):
    @sdk.app.tool
    def later() -> Future[int]:
        """Answers through a future."""
        future = Future()
        future.set_result(7)
        return future

    assert descriptor(sdk)["output_schema"] == {"type": "integer"}
    assert call(sdk, "later") == 7


def test_object_stands_for_any_json(sdk):
    @sdk.app.tool
    def echo(value: object) -> dict[str, object]:
        """Echoes."""
        return {"value": value}

    assert call(sdk, "echo", value=[1]) == {"value": [1]}


def test_ctrl_c_in_a_handler_on_the_main_thread_reaches_the_program(sdk):
    def interrupted():
        raise KeyboardInterrupt

    sdk.app.register_tool("slow", "Is interrupted.", interrupted)
    with pytest.raises(KeyboardInterrupt):
        call(sdk, "slow")


def test_a_bound_method_is_a_tool(sdk):
    class Counter:
        def bump(self, by: int) -> int:
            """Bumps."""
            return by + 1

    sdk.app.tool(Counter().bump)
    assert call(sdk, "bump", by=2) == 3


@pytest.mark.parametrize("line", [DataLine, AttrsLine, DictLine])
def test_a_type_is_a_schema(sdk, line):
    seen = []
    sdk.app.register_tool(
        "echo", "Echoes.", lambda args: seen.append(args) or args, input_schema=line, output_schema=line
    )
    assert set(descriptor(sdk)["input_schema"]["properties"]) == {"sku", "quantity"}
    assert call(sdk, "echo", sku="A", quantity=2) == {"sku": "A", "quantity": 2}
    assert seen == [line(sku="A", quantity=2)]
    assert call(sdk, "echo").startswith("tool_input_validation_error")


def test_a_recursive_type_keeps_its_definition(sdk):
    sdk.app.register_tool("walk", "Walks.", lambda: None, input_schema=Tree)
    validator = jsonschema.Draft202012Validator(descriptor(sdk)["input_schema"])
    assert validator.is_valid({"children": [{"children": []}]})
    assert not validator.is_valid({"children": [{}]})


@pytest.mark.parametrize("schema", [int, {"type": "integer"}])
def test_a_result_that_fails_its_schema(sdk, schema):
    sdk.app.register_tool("count", "Counts.", lambda: "three", output_schema=schema)
    assert call(sdk, "count").startswith("tool_output_validation_error: count ran")


def nested(levels):
    value = []
    for _ in range(levels):
        value = [value]
    return value


circular = []
circular.append(circular)


@pytest.mark.parametrize(
    "result",
    [object(), math.inf, DataLine("A", math.nan), "\ud83d", circular, nested(850), nested(5000)],
    ids=["object", "infinity", "NaN in a dataclass", "lone surrogate", "circular", "deep", "deeper"],
)
def test_a_result_that_is_not_json(sdk, result):
    sdk.app.register_tool("get", "Gets.", lambda: result)
    assert call(sdk, "get").startswith("tool_serialization_error")


def test_nulls_and_a_hundred_levels_are_json(sdk):
    sdk.app.register_tool("get", "Gets.", lambda: {1: None, "deep": nested(100), "wide": [[]] * 1000})
    assert call(sdk, "get") == {"1": None, "deep": nested(100), "wide": [[]] * 1000}


@pytest.mark.parametrize(
    ("error", "message"), [(SystemExit(), "SystemExit"), (OSError("a\udc80"), "OSError: a?")]
)
def test_any_exception_is_an_execution_error(sdk, error, message):
    def fail():
        raise error

    sdk.app.register_tool("fail", "Fails.", fail)
    assert call(sdk, "fail") == f"tool_execution_error: {message}"


def price_of(item, depth):
    return price_of(item, depth - 1) if depth else item["price"]


@pytest.mark.parametrize(("depth", "names"), [(0, ["price_of", "total"]), (20, ["price_of"] * 8)])
def test_an_exception_brings_its_type_and_the_apps_own_frames(sdk, depth, names):
    @sdk.app.tool
    def total():
        """Fails."""
        return price_of({}, depth)

    sdk.receive({"type": "tool_call", "session_id": "s1", "id": "c", "name": "total", "args": {}})
    sdk.settle()
    error = sdk.socket.frames.pop()["error"]
    stack = error["details"]["stack"]
    assert error["message"] == "KeyError: 'price'"
    assert [line.split()[0].rpartition(".")[2] for line in stack] == names
    assert stack[0] == f"price_of ({__file__}:{price_of.__code__.co_firstlineno + 1})"


def test_an_exception_brings_its_cause(sdk):
    def total():
        try:
            price_of({}, 0)
        except KeyError as error:
            failure = error.__cause__ = RuntimeError("no total")
            raise failure from error

    sdk.app.register_tool("total", "Fails.", total)
    sdk.receive({"type": "tool_call", "session_id": "s1", "id": "c", "name": "total", "args": {}})
    sdk.settle()
    error = sdk.socket.frames.pop()["error"]
    details, cause = error["details"], error["details"]["cause"]
    assert error["message"] == "RuntimeError: no total, from KeyError: 'price'"
    assert (details["name"], len(details["stack"])) == ("RuntimeError", 1)
    assert cause == {"name": "KeyError", "message": "'price'", "stack": cause["stack"]}
    assert cause["stack"][0].startswith("price_of (")


def test_a_compiled_librarys_frame_has_its_installed_path():
    with pytest.raises(ZeroDivisionError) as raised:
        exec(compile("1 / 0", "db/wire.pyx", "exec"), {"__file__": "/env/site-packages/db/wire.so"})
    assert stack_of(raised.value, 1)[0].startswith("test_a_compiled")
    assert stack_of(raised.value, 2)[0] == "<module> (/env/site-packages/db/wire.pyx:1)"


def test_a_reference_to_a_real_file_is_not_followed(app, tmp_path):
    (tmp_path / "any.json").write_text("{}")
    with pytest.raises(ValueError, match="points at nothing in this schema"):
        app.register_tool("get", "Gets.", lambda: 1, input_schema={"$ref": (tmp_path / "any.json").as_uri()})


@pytest.mark.parametrize(
    ("reference", "holder"),
    [
        ("#number", {"$defs": {"n": {"$anchor": "number", "type": "integer"}}}),
        ("urn:number", {"$defs": {"n": {"$id": "urn:number", "type": "integer"}}}),
        ("#/components/n", {"components": {"n": {"type": "integer"}}}),
        (
            "#/definitions/n",
            {"$schema": "http://json-schema.org/draft-04/schema#", "definitions": {"n": {"type": "integer"}}},
        ),
    ],
)
def test_other_references_within_the_schema_are_followed(sdk, reference, holder):
    schema = {"properties": {"n": {"$ref": reference}}} | holder
    sdk.app.register_tool("get", "Gets.", lambda: 1, input_schema=schema)
    assert call(sdk, "get", n=1) == 1
    assert call(sdk, "get", n="1").startswith("tool_input_validation_error")


def test_a_schema_that_only_a_reference_reaches_is_checked_too(app):
    with pytest.raises(ValueError, match="'int' is not valid"):
        app.register_event("a", "An event.", {"$ref": "#/components/n", "components": {"n": {"type": "int"}}})


def undocumented(): ...


def opaque(socket: App):
    """Takes what JSON cannot hold."""


def unresolved(x: "Missing"):  # noqa: F821
    """Names a type that is not there."""


@pytest.mark.parametrize(
    ("function", "cause"),
    [(undocumented, "docstring"), (opaque, "App"), (unresolved, "Missing")],
)
def test_a_function_that_cannot_be_a_tool(app, function, cause):
    with pytest.raises(ValueError, match=f'"{function.__name__}" cannot be registered: .*{cause}'):
        app.tool(function)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"handler": lambda a, b: a}, "App.tool"),
        ({"handler": None}, "not callable"),
        ({"input_schema": {"type": "strin"}}, "input_schema.*strin"),
        ({"input_schema": {"title": "x" * 262144}}, "descriptor is over"),
    ],
)
def test_a_registration_that_cannot_work(app, fields, cause):
    with pytest.raises(ValueError, match=cause):
        app.register_tool("a", "A tool.", **{"handler": lambda: 1} | fields)


@pytest.mark.parametrize(
    ("description", "fitting"),
    [("An event.", MAX_REGISTRY_ENTRIES), ("€" * 4000, 1393)],
    ids=["count", "size"],
)
def test_a_full_registry_refuses_here_rather_than_ending_the_session(app, description, fitting):
    last = [app.register_event(f"event.{number:05}", description) for number in range(fitting)][-1]
    app.register_event("event.00000", description)
    with pytest.raises(ValueError, match="at most"):
        app.register_event("one more ok", description)
    last()
    app.register_event("one more ok", description)


@given(st.text(st.characters(codec="utf-8") | st.just("😀")), st.integers(1, 12))
def test_cut_text_keeps_the_longest_start_that_fits(text, longest):
    starts = (text[:end] for end in range(len(text), -1, -1))
    assert cut_text(text, longest) == next(s for s in starts if len(s.encode("utf-16-le")) <= 2 * longest)
