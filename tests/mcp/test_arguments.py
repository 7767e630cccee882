import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from appduct.mcp import catalog
from appduct.protocol.errors import AppductError

TOOLS = [tool for tool in vars(catalog).values() if isinstance(tool, catalog.Tool)]
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=4
)


def refusal(tool, **given):
    with pytest.raises(AppductError) as raised:
        tool.parameters.check(given)
    assert raised.value.type == "invalid_request"
    return raised.value.message


@pytest.mark.parametrize("since", [3, "3", 3.0])
def test_a_count_may_be_quoted(since):
    checked = catalog.EVENTS.parameters.check({"since": since})
    assert json.dumps(checked, sort_keys=True) == '{"limit": 50, "payload_max_bytes": 4096, "since": 3}'


@pytest.mark.parametrize("since", [-1, 1.5, True, "", "3\n", "٣", "x", [3], 2**53 + 1, float("nan")])
def test_a_wrong_count_is_named_with_what_is_allowed(since):
    assert refusal(catalog.EVENTS, since=since).startswith("`since` must be an integer from 0 to 2^53, not ")


def test_null_means_absent():
    assert catalog.EVENTS.parameters.check({"limit": None, "name": None})["limit"] == 50
    assert "`name` is required" in refusal(catalog.WAIT_FOR_EVENT, name=None)


def test_one_error_names_every_fault():
    assert refusal(catalog.WAIT_FOR_EVENT, match={"id": 1}, kinds=[], timeoutMs=0) == (
        "`timeoutMs` must be an integer from 1 to 2^53, not 0. "
        "`name` is required: a string that is not empty. "
        'Unknown argument "match", "kinds". '
        "The arguments are selector, name, since, timeoutMs, payloadMaxBytes."
    )


def test_a_wrong_choice_lists_the_choices():
    choices = "headless, browser, android, ios-sim, ios-device, web, none"
    assert f"one of {choices}" in refusal(catalog.CONNECT, target="ios")


def test_a_flag_may_be_quoted():
    assert catalog.CONNECT.parameters.check({"relaunch": "false"}) == {"relaunch": False}
    assert "true or false" in refusal(catalog.CONNECT, relaunch=1)


@pytest.mark.parametrize("args", [[1], "[1]", "{", '{"x": NaN}', {"x": float("inf")}, 3, "[" * 100_000])
def test_args_must_be_an_object(args):
    message = refusal(catalog.CALL_TOOL, name="run", args=args)
    assert message.startswith("`args` must be a JSON object")
    assert len(message) < 200


@given(st.sampled_from(TOOLS), st.data())
def test_whatever_is_accepted_fits_the_published_schema(tool, data):
    schema = tool.listing["inputSchema"]
    Draft202012Validator.check_schema(schema)
    given = data.draw(st.dictionaries(st.sampled_from(list(schema["properties"])), VALUES, max_size=2))
    try:
        checked = tool.parameters.check(dict.fromkeys(schema.get("required", []), "x") | given)
    except AppductError as error:
        assert any(f"`{name}`" in error.message for name in given)
        return
    if "args" in checked:
        checked["args"] = json.loads(bytes(checked["args"]))
    checked = {re.sub("_(.)", lambda found: found[1].upper(), name): value for name, value in checked.items()}
    Draft202012Validator(schema).validate(checked)
