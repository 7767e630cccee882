import pytest
from hypothesis import given
from hypothesis import strategies as st

from appduct.protocol.closes import Close, Refusal
from tests.core.world import World, event
from tests.support.raw_app import tool

names = st.sampled_from(["a", "B", "a.b", "é", "😀", "\uffff"])
described = st.builds(event, names, description=st.sampled_from(["one", "two"]))
changes = st.lists(st.one_of(described, names, st.lists(described, max_size=5)), max_size=15)


@given(changes)
def test_the_registry_agrees_with_a_dict_after_every_change(changes):
    world, model = World(), {}
    app = world.app()
    for change in changes:
        if isinstance(change, list):
            app.send("event_registry_snapshot", events=change)
            model = {each["name"]: each for each in change}
        elif isinstance(change, dict):
            app.send("event_registry_delta", operation="upsert", event=change)
            model[change["name"]] = change
        else:
            app.send("event_registry_delta", operation="remove", name=change)
            model.pop(change, None)
        assert world.call("events.list") == {
            "events": [model[name] for name in sorted(model)],
            "total": len(model),
        }


def test_declared_events_are_narrowed_then_counted_then_paged(world):
    world.app(events=[event(name) for name in ("cart.c", "cart.a", "cart.b", "cartography")])
    assert world.call("events.list", name="cart.*", offset=1, limit=1) == {
        "events": [event("cart.b")],
        "total": 3,
    }
    assert world.call("events.list", name="cart")["total"] == 0
    assert world.call("events.list", name="cart.a")["events"] == [event("cart.a")]


def test_tools_are_listed_with_group_policy_and_totals(world):
    groups = {"t1": "a", "t2": "a/x", "t3": "ab", "t4": "a-b", "t5": "c/y"}
    world.app(
        [tool("plain", timeout_ms=5000.0, extra=1), *(tool(name, group=g) for name, g in groups.items())]
    )

    listing = world.call("tools.list", group="a", limit=1, offset=1)

    assert listing["tools"] == [tool("t2", group="a/x", policy="allow")]
    assert listing["total"] == 2
    totals = [(row["group"], row["total"]) for row in listing["groups"]]
    assert totals == [("a", 2), ("a/x", 1), ("a-b", 1), ("ab", 1), ("c", 1), ("c/y", 1), (None, 1)]
    assert world.call("tools.describe", name="plain") == tool(
        "plain", timeout_ms=5000, group=None, policy="allow"
    )


def test_the_filter_ignores_case_and_follows_changes(world):
    app = world.app([tool("Alpha"), tool("beta", description="CRÈME brûlée")])

    def found(text):
        return [each["name"] for each in world.call("tools.list", filter=text)["tools"]]

    assert (found("aLP"), found("crème")) == (["Alpha"], ["beta"])
    app.send("tool_registry_delta", operation="remove", name="beta")
    assert found("crème") == []


def test_group_totals_follow_deltas(world):
    app = world.app([tool("a", group="x"), tool("b")])
    app.send("tool_registry_delta", operation="upsert", tool=tool("a", group="y"))
    app.send("tool_registry_delta", operation="remove", name="b")
    assert world.call("tools.list")["groups"] == [{"group": "y", "total": 1}]


@pytest.mark.parametrize(("schema", "fitting"), [({}, 10_000), ({"title": "x" * 200_000}, 83)])
def test_a_registry_is_bounded_and_keeps_what_it_had(world, schema, fitting):
    app = world.app()
    for number in range(fitting):
        app.send("tool_registry_delta", operation="upsert", tool=tool(f"t{number}", input_schema=schema))
    app.send("tool_registry_delta", operation="upsert", tool=tool("t0", input_schema=schema))

    with pytest.raises(Refusal) as refused:
        app.send("tool_registry_delta", operation="upsert", tool=tool("more", input_schema=schema))

    assert refused.value.close is Close.INVALID_REGISTRY
    assert world.call("tools.list", limit=1)["total"] == fitting


def test_changes_are_logged_and_are_not_app_events(world):
    world.app([tool("a")], [event("x"), event("y")])
    assert [(line["kind"], line["data"]) for line in world.logged[-2:]] == [
        ("tools_changed", {"toolCount": 1}),
        ("events_changed", {"eventCount": 2}),
    ]
    assert world.call("events.since")["events"] == []
