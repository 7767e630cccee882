"""The SDK's `act` and `evaluate`: the rules that they get, and what the timeline keeps of what is typed."""

import json

import pytest

from tests.core.timelines import read
from tests.core.world import FakeApp, World


def tool(name, **fields):
    return {"name": name, "description": "It does.", **fields}


BUILTINS = [tool(name, builtin=True) for name in ("act", "evaluate", "screen")]
STEPS = [{"fill": "textbox Name", "text": "Ada"}, {"fill": "textbox Word", "text": "hunter2"}]


def policies(world, app):
    return " ".join(each["policy"] for each in world.call("tools.list", selector=app.id)["tools"])


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ({}, "allow allow allow"),
        ({"tools": {"other/wipe": "deny", "shop/pay": "allow"}}, "allow allow allow"),
        ({"tools": {"shop/wipe": "prompt"}}, "prompt prompt allow"),
        ({"tools": {"shop/pay": "prompt", "*/wipe": "deny"}}, "deny deny allow"),
        ({"tools": {"shop/wipe": "deny", "shop/act": "allow"}}, "allow deny allow"),
        ({"tools": {"shop/wipe": "deny", "*/evaluate": "prompt"}}, "deny prompt allow"),
        ({"destructive": "deny", "tools": {"shop/wipe": "prompt"}}, "deny deny allow"),
        ({"default": "prompt", "destructive": "allow"}, "prompt prompt prompt"),
    ],
)
def test_act_and_evaluate_get_the_strictest_rule(policy, expected):
    world = World(policy=policy)
    assert policies(world, world.app(BUILTINS, alias="shop")) == expected


def test_inherited_rules_count_and_an_apps_own_act_is_an_ordinary_tool():
    world = World(policy={"tools": {"pixel/wipe": "deny"}})
    own, numbered = (world.app(tools, device_model="Pixel") for tools in ([tool("act")], BUILTINS))
    assert (policies(world, own), policies(world, numbered)) == ("allow", "deny deny allow")


@pytest.mark.parametrize("rule", ["deny", "prompt"])
def test_the_error_names_the_rule_that_holds_and_the_one_to_add(rule):
    world = World(policy={"tools": {"*/wipe": rule}})
    world.app(BUILTINS, alias="shop")
    message = world.refusal("tools.call", name="act", args={}).message
    assert f'"*/wipe": "{rule}"' in message
    assert 'add "shop/act": "allow"' in message


def texts(world):
    return [step["text"] for step in read(world)["entries"][-1]["args"]["steps"]]


@pytest.mark.parametrize(
    ("frame", "answer"),
    [
        ("tool_result", {"result": 1}),
        ("tool_error", {"error": {"type": "tool_execution_error", "message": "No"}}),
    ],
)
def test_typed_text_is_hidden_until_the_answer_lists_it(world, frame, answer):
    app = world.app(BUILTINS)
    world.rpc.send("tools.call", name="act", args={"steps": STEPS})
    sent = app.socket.frames[-1]
    assert sent["args"] == {"steps": STEPS}
    assert texts(world) == ["[redacted]", "[redacted]"]
    app.send(frame, id=sent["id"], shown_args=["/steps/0/text", "/steps/7/text", "x"], **answer)
    assert texts(world) == ["Ada", "[redacted]"]
    assert [len(read(world, text=text)["entries"]) for text in ("Ada", "hunter")] == [1, 0]
    assert "hunt" not in json.dumps(read(world, payloadMaxBytes=85))


@pytest.mark.parametrize("tools", [BUILTINS, []])
@pytest.mark.parametrize(
    "args",
    [
        {"steps": STEPS},
        {"steps": STEPS[1]},
        STEPS[1],
        {"steps": json.dumps(STEPS)},
        {"steps": [json.dumps(STEPS[1])]},
        {"steps": [{"fill": "textbox Word", "value": "hunter2"}]},
        {"steps": [{"text": ["hunter2"]}]},
    ],
)
def test_a_call_that_is_refused_keeps_no_typed_text_whatever_its_shape(tools, args):
    world = World(policy={"default": "deny"})
    world.app(tools)
    world.refusal("tools.call", name="act", args=args)
    kept = json.dumps(read(world)["entries"][-1]["args"])
    assert "[redacted]" in kept
    assert "hunter2" not in kept


def test_an_apps_own_act_keeps_its_args(world):
    world.app([tool("act")])
    world.rpc.send("tools.call", name="act", args={"steps": STEPS})
    assert texts(world) == ["Ada", "hunter2"]


def test_an_opened_page_may_be_any_projects_so_every_aliass_restrictions_hold():
    world = World(policy={"default": "prompt", "tools": {"shop/wipe": "deny", "shop/screen": "allow"}})
    link = world.call("link.create", app={"project": "/", "name": "opened page", "formerAlias": "*"})
    app = FakeApp(world, link).claim().declare([*BUILTINS, tool("wipe")])
    assert policies(world, app) == "deny deny prompt deny"
