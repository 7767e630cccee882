"""Functions as people write them for FastAPI or an MCP server, registered and called."""

import dataclasses
import datetime
import functools
import subprocess
import sys
import types
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, NotRequired, TypedDict

import annotated_types as at
import attrs
import msgspec
import pydantic
import pydantic.v1
import pytest
from pydantic import BaseModel, Field

from appduct.app import ToolContext
from appduct.app.testing import attach
from appduct.client import ToolFailedError
from appduct.protocol.signature import tool_signature


@pytest.fixture
def harness(app):
    with attach(app) as harness:
        yield harness


@pytest.fixture
def echo(app, harness):
    """Registers a tool whose parameter and result are of one type. Its `seen` is what the handler got."""

    def register(hint):
        def echo(value: hint) -> hint:
            """Echoes."""
            call.seen = value
            return value

        app.tool(echo)
        return call

    def call(value):
        return harness.call("echo", {"value": value})

    return register


def descriptor(app, name):
    return msgspec.json.decode(app._parts.tools.entries[name].descriptor)


def refused(cause=""):
    return pytest.raises(ToolFailedError, match=f"tool_input_validation_error.*{cause}")


@dataclasses.dataclass
class Cat:
    name: str
    lives: int = 9


@dataclasses.dataclass
class Dog:
    name: str
    breed: str = "mutt"


class Order(BaseModel):
    order_id: str = Field(alias="orderId", min_length=2)
    due: datetime.date | None = None


@attrs.define
class Parcel:
    order: Order
    label: Path


class Point(NamedTuple):
    x: Annotated[int, at.Ge(0)]
    y: int = 0


class Filter(TypedDict):
    folder: Path
    most: NotRequired[Annotated[int, at.Le(5)]]


@dataclasses.dataclass
class Folder:
    path: Path
    folders: "list[Folder]"


@dataclasses.dataclass
class Paging:
    limit: int = Field(10, ge=1)


ORDER = {"orderId": "A1", "due": "2030-01-02"}
AN_ORDER = Order(orderId="A1", due=datetime.date(2030, 1, 2))


def test_a_field_as_the_default_gives_its_value_bounds_and_text(app, harness):
    @app.tool
    def find(limit: int = Field(10, ge=1, description="At most this many.")) -> int:
        """Finds."""
        return limit

    assert (harness.call("find"), harness.call("find", {"limit": 1})) == (10, 1)
    with refused(r"greater than or equal to 1 - at `\$\.limit`"):
        harness.call("find", {"limit": 0})
    assert descriptor(app, "find")["input_schema"]["properties"] == {
        "limit": {"type": "integer", "default": 10, "minimum": 1, "description": "At most this many."}
    }


def test_a_fields_factory_alias_and_lack_of_a_default(app, harness):
    @app.tool
    def tag(item: str = Field(alias="itemId"), tags: list[str] = Field(default_factory=list)):  # noqa: B008
        """Tags."""
        tags.append(item)
        return tags

    assert [harness.call("tag", {"itemId": item}) for item in "ab"] == [["a"], ["b"]]
    with refused("itemId"):
        harness.call("tag")


@pytest.mark.parametrize(
    ("hint", "good", "bad"),
    [
        (Annotated[int, Field(ge=1)], 1, -5),
        (Annotated[int, at.Ge(1)], 1, -5),
        (Annotated[int | None, at.Interval(gt=0, lt=3)], None, 3),
        (Annotated[int, at.MultipleOf(2), msgspec.Meta(le=4)], 4, 6),
        (Annotated[str, at.Len(1, 2)], "ab", "abc"),
        (Annotated[str, Field(pattern="^a")], "ab", "b"),
        (Annotated[list[Path], at.MinLen(1)], ["a"], []),
        (list[Annotated[float, at.Lt(1)]], [0.5], [1]),
        (dict[str, pydantic.PositiveInt], {"a": 1}, {"a": 0}),
        (Annotated[int, pydantic.AfterValidator(lambda n: int(str(n), 2) and n)], 1, 2),
        (Annotated[datetime.datetime, at.Timezone(...)], "2030-01-02T00:00:00Z", "2030-01-02T00:00:00"),
        (pydantic.HttpUrl, "http://localhost/", "no"),
        (Point, [1, 2], [-1]),
        (Filter, {"folder": "a"}, {"folder": "a", "most": 6}),
        (Paging, {"limit": 1}, {"limit": 0}),
        (Order, ORDER, {"orderId": "A"}),
        (Path, "a/b", 1),
        (Cat | Dog, {"name": "Tom", "lives": 1}, {"lives": 1}),
    ],
)
def test_constraints_are_enforced(echo, hint, good, bad):
    call = echo(hint)
    assert call(good) == good
    with refused():
        call(bad)


@pytest.mark.parametrize(
    ("hint", "sent", "instance"),
    [
        (Order, ORDER, AN_ORDER),
        (list[Order] | None, [ORDER], [AN_ORDER]),
        (Path, "a/b", Path("a/b")),
        (Cat | Dog, {"name": "Tom", "lives": 1}, Cat("Tom", 1)),
        (Cat | Dog, {"name": "Rex", "breed": "pug"}, Dog("Rex", "pug")),
        (Order | Cat, {"name": "Tom", "lives": 1}, Cat("Tom", 1)),
        (Parcel, {"order": ORDER, "label": "a"}, Parcel(AN_ORDER, Path("a"))),
        (
            Folder,
            {"path": "a", "folders": [{"path": "b", "folders": []}]},
            Folder(Path("a"), [Folder(Path("b"), [])]),
        ),
    ],
)
def test_a_type_as_a_parameter_a_result_and_a_payload(app, harness, echo, caplog, hint, sent, instance):
    call = echo(hint)
    assert (call(sent), call.seen) == (sent, instance)
    app.register_event("declared", "Has the type.", hint)
    for name in "declared", "undeclared":
        app.post_event(name, instance)
    assert [event.payload for event in harness.events()] == [sent, sent]
    assert ["undeclared" in record.message for record in caplog.records] == [True]


@pytest.mark.parametrize(
    ("hint", "cause"),
    [
        (Annotated[int, at.Predicate(bool)], "Predicate"),
        (list[Annotated[str, at.Ge("a")]], "ge"),
        (Annotated[Path, at.Gt(1)], "gt"),
        (Annotated[datetime.datetime, at.Timezone("Asia/Tokyo")], "Timezone"),
        (Annotated[int, Field(ge=1), msgspec.Meta(le=4)], "pydantic would ignore"),
        (Annotated[datetime.datetime, Field(), at.Timezone(...)], "pydantic would ignore"),
        (Annotated[int, pydantic.v1.Field(ge=1)], "pydantic.v1"),
        (pydantic.v1.create_model("Old", n=(int, ...)), "pydantic.v1"),
    ],
)
def test_a_constraint_that_cannot_be_enforced_is_refused(echo, hint, cause):
    with pytest.raises(ValueError, match=f"cannot be registered.*{cause}"):
        echo(hint)


def test_a_result_is_sent_as_its_declared_model_and_checked_without_its_validators(app, harness):
    validated = []

    class User(BaseModel):
        name: Annotated[str, pydantic.AfterValidator(lambda name: validated.append(name) or name)]

    class StoredUser(User):
        password: str

    results = [StoredUser(name="Ada", password="secret"), {"name": 1}]
    app.register_tool("user", "Gives a user.", lambda: results.pop(0), output_schema=User)
    assert (harness.call("user"), validated) == ({"name": "Ada"}, ["Ada"])
    with pytest.raises(ToolFailedError, match="tool_output_validation_error"):
        harness.call("user")


@pytest.mark.parametrize("kind", [dict, types.SimpleNamespace])
def test_a_dict_or_a_row_is_read_into_the_declared_model(app, harness, kind):
    rows = [kind(orderId="A1", card="secret")]
    app.register_tool("orders", "Lists orders.", lambda: rows, output_schema=list[Order])
    assert harness.call("orders") == [{"orderId": "A1", "due": None}]


def test_nan_in_a_model_is_not_sent_as_null(app, harness):
    model = pydantic.create_model("Reading", value=(float | None, ...))
    app.register_tool("typed", "Reads.", lambda: model(value=float("nan")), output_schema=model)
    app.register_tool("untyped", "Reads.", lambda: model(value=float("nan")))
    for name in "typed", "untyped":
        with pytest.raises(ToolFailedError, match="tool_serialization_error"):
            harness.call(name)


def test_a_model_or_a_union_can_be_all_the_args(app, harness):
    app.register_tool("order", "Orders.", lambda args: args.order_id, input_schema=Order)
    app.register_tool("adopt", "Adopts.", lambda args: type(args).__name__, input_schema=Cat | Dog)
    assert harness.call("order", ORDER) == "A1"
    assert harness.call("adopt", {"name": "Rex", "breed": "pug"}) == "Dog"
    assert [tool_signature(descriptor(app, name)) for name in ("order", "adopt")] == [
        "order(orderId: string, due?: string | null = null)",
        'adopt({ name: string, lives?: int = 9 } | { name: string, breed?: string = "mutt" })',
    ]


def test_a_discriminator_chooses_and_every_reference_resolves(app, echo):
    card = pydantic.create_model("Card", kind=(Literal["card"], ...), number=(str, ...))
    cash = pydantic.create_model("Cash", kind=(Literal["cash"], ...))
    call = echo(Annotated[card | cash, Field(discriminator="kind")])
    assert (call({"kind": "cash"}), type(call.seen)) == ({"kind": "cash"}, cash)
    choices = '{ kind: "card", number: string } | { kind: "cash" }'
    assert tool_signature(descriptor(app, "echo")) == f"echo(value: {choices}) -> {choices}"


def scale(factor: int, value: "int", context: ToolContext | None = None, /, *rest, **extra: int):
    """Scales."""
    context.progress(1)
    return factor * value + sum(extra.values())


class Scaler:
    def __call__(self, value: "int", *, context: "ToolContext | None" = None):
        """Scales."""
        return scale(2, value, context)

    @classmethod
    @functools.cache
    def cached(cls, value: int, context: ToolContext):
        """Scales."""
        return scale(2, value, context)


@pytest.mark.parametrize(
    ("function", "name"),
    [(functools.partial(scale, 2), "scale"), (Scaler(), "Scaler"), (Scaler.cached, "cached")],
    ids=["partial", "instance", "wrapped"],
)
def test_any_callable_is_a_tool(app, harness, function, name):
    app.tool(function)
    assert harness.call(name, {"value": 3}) == 6
    assert descriptor(app, name)["description"] == "Scales."
    assert list(descriptor(app, name)["input_schema"]["properties"]) == ["value"]
    with refused("value"):
        harness.call(name, {"value": "3"})


def test_a_class_and_a_builtin_are_tools(app, harness):
    app.tool(Cat, description="Makes a cat.")
    app.tool(divmod)
    assert harness.call("Cat", {"name": "Tom"}) == {"name": "Tom", "lives": 9}
    assert harness.call("divmod", {"x": 7, "y": 2}) == [3, 1]


def test_other_keywords_are_checked_and_cannot_replace_a_bound_one(app, harness):
    def query(table: str, limit: int = Field(1, alias="top"), **where: int):
        """Queries."""
        return table, limit, where

    app.tool(functools.partial(query, table="orders"))
    assert harness.call("query", {"id": 7}) == ["orders", 1, {"id": 7}]
    for name, value in ("id", "7"), ("table", 1), ("limit", 2):
        with refused(name):
            harness.call("query", {name: value})


def test_an_app_without_pydantic_never_imports_it():
    program = """
import pathlib, sys
from appduct.app import App
from appduct.app.testing import attach
app = App()
@app.tool
def parent(path: pathlib.Path) -> pathlib.Path:
    "Gives the parent."
    return path.parent
with attach(app) as harness:
    print(harness.call("parent", {"path": "a/b"}), [name for name in sys.modules if "pydantic" in name])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "a []\n"


TYPE_CHECKED = """
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from decimal import Decimal

    from appduct.app import ToolContext

def price(amount: Decimal | None) -> int: "Prices."
def total() -> list[Decimal]: "Totals."
def work(times: int, context: ToolContext) -> bool:
    "Works."
    return context.cancelled
def whole(args: Decimal, context: ToolContext) -> Decimal:
    return args
"""


@pytest.fixture(params=["postponed", "deferred"])
def type_checked(request):
    """Handlers whose annotations have names that are imported only for a type checker."""
    if request.param == "deferred" and sys.version_info < (3, 14):
        pytest.skip("annotations are evaluated at once before Python 3.14")
    module = types.ModuleType("type_checked")
    exec("from __future__ import annotations" * (request.param == "postponed") + TYPE_CHECKED, vars(module))
    return module


def test_an_annotation_that_is_needed_and_missing_is_named(app, type_checked):
    for function, owner in (type_checked.price, "`amount`"), (type_checked.total, "the result"):
        with pytest.raises(ValueError, match=f"annotation of {owner} .*'Decimal'.*TYPE_CHECKING"):
            app.tool(function)


def test_an_annotation_that_is_not_needed_may_be_missing(app, harness, type_checked):
    app.tool(type_checked.work)
    app.tool(output_schema=list[str])(type_checked.total)
    app.tool(functools.partial(type_checked.price, amount=None))
    app.register_tool("whole", "Echoes.", type_checked.whole)
    assert harness.call("work", {"times": 1}) is False
    assert harness.call("whole", {"a": 1}) == {"a": 1}
