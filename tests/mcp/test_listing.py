import json

import pytest

from tests.mcp.host import HANDSHAKE, MODERN, failure, texts, value
from tests.support.raw_app import tool

ORDER = {"type": "object", "properties": {"orderId": {"type": "string"}}, "required": ["orderId"]}
EVENTS = [
    {"name": "cart.added", "description": "Added."},
    {"name": "cart.cleared", "description": "Cleared."},
    {"name": "checkout_completed", "description": "Paid.", "payload_schema": ORDER},
]


@pytest.mark.parametrize("version", [HANDSHAKE, MODERN])
def test_the_tool_list_is_fixed_and_small_and_needs_no_daemon(start_host, state_dir, version):
    listed = start_host(version=version).request("tools/list")
    assert [entry["name"].removeprefix("appduct_") for entry in listed["tools"]] == [
        *("connect", "wait_for_session", "list_tools", "describe_tool", "call_tool"),
        *("list_events", "events", "wait_for_event", "logs", "timeline"),
    ]
    assert len(json.dumps(listed)) < 10_000
    assert listed["tools"][4]["inputSchema"]["properties"]["args"]["additionalProperties"] is True
    assert not (state_dir / "daemon.sock").exists()


def test_every_tool_says_whether_it_only_reads(start_host):
    hints = {each["name"]: each["annotations"] for each in start_host().request("tools/list")["tools"]}
    acting = {
        name: each for name, each in hints.items() if each != {"readOnlyHint": True, "openWorldHint": False}
    }
    may_do_anything = {"readOnlyHint": False, "destructiveHint": True, "openWorldHint": True}
    assert acting == {"appduct_connect": may_do_anything, "appduct_call_tool": may_do_anything}


def test_tools_are_listed_as_signatures(host, app):
    hints = {"readOnlyHint": True}
    find = tool(
        "find", description="Finds it.\nSlowly.", input_schema=ORDER, group="orders", annotations=hints
    )
    app.declare([find, tool("run")])
    result = host.use("list_tools")
    assert value(result) == result["structuredContent"]
    assert value(result) == {
        "session": "phone",
        "total": 2,
        "limit": 50,
        "groups": [{"group": "orders", "total": 1}, {"group": None, "total": 1}],
        "tools": [
            {
                "name": "find",
                "signature": "find(orderId: string)",
                "summary": "Finds it.",
                "group": "orders",
                "policy": "allow",
                "annotations": hints,
            },
            {
                "name": "run",
                "signature": "run()",
                "summary": "The run tool.",
                "group": None,
                "policy": "allow",
            },
        ],
    }
    described = {"session": "phone", "signature": "find(orderId: string)", "policy": "allow", **find}
    assert value(host.use("describe_tool", name="find")) == described
    assert value(host.use("list_tools", group="orders"))["total"] == 1
    assert value(host.use("list_tools", filter="SLOWLY"))["total"] == 1


def test_long_lists_come_in_pages(host, app):
    entries = [tool(f"n{number:03}") for number in range(60)]
    app.declare(entries, entries)
    for kind in ("tools", "events"):
        first, rest = value(host.use(f"list_{kind}")), value(host.use(f"list_{kind}", offset=50))
        assert (first["total"], len(first[kind])) == (60, 50)
        assert [entry["name"] for entry in first[kind] + rest[kind]] == [entry["name"] for entry in entries]


def test_only_an_exact_event_name_adds_the_schema(host, app):
    app.declare(events=EVENTS)
    paid = {
        "name": "checkout_completed",
        "signature": "checkout_completed { orderId: string }",
        "description": "Paid.",
    }
    assert value(host.use("list_events"))["events"][2] == paid
    assert value(host.use("list_events", name="checkout_*"))["events"] == [paid]
    assert value(host.use("list_events", name="cart.*"))["total"] == 2
    exact = value(host.use("list_events", name="checkout_completed"))
    assert exact == {
        "session": "phone",
        "total": 1,
        "limit": 50,
        "events": [paid | {"payload_schema": ORDER}],
    }


def test_a_schema_keeps_its_digits(host, app):
    schema = '{"type":"object","properties":{"id":{"const":9007199254740993,"maximum":1e999}}}'
    app.send_with_raw(
        "tool_registry_snapshot", "tools", f'[{{"name":"a","description":"A","input_schema":{schema}}}]'
    )
    app.settle()
    assert schema in texts(host.use("describe_tool", name="a"))[0]
    assert value(host.use("list_tools"))["tools"][0]["signature"] == "a(id?: 9007199254740993)"


def test_errors_say_what_to_do_next(host, daemon, raw_app):
    assert failure(host.use("list_tools")).startswith("no_session: ")
    assert "appduct_connect" in failure(host.use("events"))
    for alias in ("one", "two"):
        raw_app(daemon, alias=alias).claim().declare([tool("run")])
    ambiguous = failure(host.use("list_tools"))
    assert all(word in ambiguous for word in ("ambiguous_session: ", "one", "two", "`selector`"))
    assert "appduct_list_tools" in failure(host.use("call_tool", selector="two", name="ran"))


def test_the_sessions_resource(host, app):
    (resource,) = host.request("resources/list")["resources"]
    (contents,) = host.request("resources/read", uri=resource["uri"])["contents"]
    assert [(entry["sessionId"], entry["alias"]) for entry in json.loads(contents["text"])] == [
        (app.id, "phone")
    ]
    assert (
        "appduct://sessions" in host.reply(host.send("resources/read", uri="appduct://x"))["error"]["message"]
    )


def test_an_apps_tool_called_directly_points_to_the_right_way(host):
    assert "through appduct_call_tool" in host.reply(host.send("tools/call", name="run"))["error"]["message"]


def test_a_wordy_registry_is_paged_and_floods_nothing(host, app):
    wordy = [{"name": f"e{number:02}", "description": "x" * 4000} for number in range(50)]
    schema = {"enum": list(range(20_000))}
    app.declare([tool(f"t{number}", group=f"g{number}") for number in range(500)], wordy)
    app.send("tool_registry_delta", operation="upsert", tool=tool("big", input_schema=schema))
    app.settle()

    names = []
    while len(names) < 50:
        page = host.use("list_events", offset=len(names), limit=1000)
        names += [event["name"] for event in value(page)["events"]]
        assert len(texts(page)[0]) < 32_000
        assert len(names) == 50 or f"`offset` {len(names)}" in value(page)["notes"][0]
    assert names == [event["name"] for event in wordy]
    tools = host.use("list_tools", limit=1)
    assert (len(value(tools)["groups"]), "100 of 501" in value(tools)["notes"][0]) == (100, True)
    with open(value(host.use("describe_tool", name="big"))["input_schema"]["path"]) as saved:
        assert json.load(saved) == schema
