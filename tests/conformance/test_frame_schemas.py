"""The frame schemas agree with the vectors and with the daemon's decoder, UTF-16 lengths aside."""

import copy
import json

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appduct.protocol.closes import Refusal
from appduct.protocol.frames import Delta, decode_opening_frame, decode_session_frame
from tests.conformance.vectors import each, expand, load, matches, schema

TOOL = {
    "name": "add_item",
    "description": "Adds.",
    "input_schema": {"type": "object"},
    "output_schema": {},
    "annotations": {"readOnlyHint": True, "destructiveHint": False, "idempotentHint": True},
    "timeout_ms": 5000,
    "group": "cart/items",
}
EVENT = {"name": "cart.item_added", "description": "Added.", "payload_schema": {}}
LOG = {"name": "log", "ts": 1, "level": "info", "message": "Hello.", "count": 2, "after": 3}
DEVICE = {"device_manufacturer": "Acme", "device_model": "One", "device_os": ""}
RUN = {"run": "r1", "instance": "i1", "posted": 3, "continued": True, "keeps_pairing": False}
FRAMES = [
    {"type": frame_type, "session_id": "s1", **fields}
    for frame_type, fields in [
        ("session_claim", {"protocol_version": 2, "token": "abc", **DEVICE, **RUN}),
        ("session_resume", {"protocol_version": 2, "resume_token": "abc", **RUN}),
        ("session_hello", {"nonce": "n"}),
        ("run_alive", {}),
        ("receipt_request", {}),
        ("app_closing", {"running": ["c1"]}),
        ("event_batch", {"first": 1, "events": [{"name": "a", "ts": 1, "payload_error": "NaN."}]}),
        ("log_batch", {"first": 1, "logs": [LOG]}),
        ("tool_registry_snapshot", {"tools": [TOOL]}),
        ("tool_registry_delta", {"operation": "upsert", "tool": TOOL}),
        ("tool_registry_delta", {"operation": "remove", "name": "a"}),
        ("event_registry_snapshot", {"events": [EVENT]}),
        ("event_registry_delta", {"operation": "upsert", "event": EVENT}),
        ("event_registry_delta", {"operation": "remove", "name": "a"}),
        ("tool_result", {"id": "c1", "result": None, "after": 0}),
        ("tool_error", {"id": "c1", "error": {"type": "tool_timeout", "message": "Late.", "details": 1}}),
        ("tool_call_progress", {"id": "c1", "progress": 0.5, "message": "Half."}),
        ("event", {"name": "a", "ts": 1, "payload": {}}),
    ]
]
REMOVED = object()
EDGES = [
    *(REMOVED, None, True, False, [], {}, [{}], TOOL, EVENT),
    *(0, 1, 2, 2.0, -1, 1.5, 5000.0, 2**64, 1e300),
    *("", "2", "a b", "a\n", "a/b", "a/b\n", "a/b/c", "é", "upsert", "remove", "tool_cancelled", "event"),
    *("x" * (limit + extra) for limit in (64, 128, 256, 4096) for extra in (0, 1)),
]

basic_plane_text = st.text(st.characters(codec="utf-8", max_codepoint=0xFFFF), max_size=8)
any_json = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | basic_plane_text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(basic_plane_text, inner, max_size=3),
    max_leaves=4,
)


def paths(value, prefix=()):
    """Every place in `value`, and some new keys in each of its objects."""
    if isinstance(value, dict):
        yield from ((*prefix, key) for key in ("extra", "name", "tool", "payload") if key not in value)
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*prefix, key)
            yield from paths(value[key], (*prefix, key))


def changed(frame, path, value):
    parent = frame = copy.deepcopy(frame)
    for key in path[:-1]:
        parent = parent[key]
    if value is not REMOVED:
        parent[path[-1]] = copy.deepcopy(value)
    elif isinstance(parent, list) or path[-1] in parent:
        del parent[path[-1]]
    return frame


def daemon_accepts(frame):
    text = json.dumps(frame).encode()
    try:
        if frame.get("type") in ("session_claim", "session_resume", "session_hello"):
            decode_opening_frame(text)
        elif isinstance(decoded := decode_session_frame(text, str(frame.get("session_id"))), Delta):
            decoded.change()
    except Refusal:
        return False
    return True


def test_the_schema_is_one():
    jsonschema.Draft202012Validator.check_schema(load("frames.schema"))


@pytest.mark.parametrize("frame", FRAMES, ids=lambda frame: frame["type"])
def test_they_agree_on_every_edge_value_in_every_place(frame):
    assert daemon_accepts(frame)
    variants = [changed(frame, path, value) for path in paths(frame) if path != ("type",) for value in EDGES]
    validator = schema(frame["type"])
    assert [each for each in variants if daemon_accepts(each) != validator.is_valid(each)] == []


@settings(max_examples=500)
@given(st.sampled_from(FRAMES), st.data())
def test_they_agree_on_frames_changed_at_random(frame, data):
    for _ in range(data.draw(st.integers(1, 3))):
        path = data.draw(st.sampled_from(list(paths(frame))))
        frame = changed(frame, path, data.draw(st.sampled_from(EDGES) | any_json))
    assert daemon_accepts(frame) == schema("from_app").is_valid(frame)


@pytest.mark.parametrize("kind", ["tool", "event"])
def test_the_schemas_agree_with_the_descriptor_vectors(kind):
    cases = expand(load("descriptors")[f"{kind}s"])
    accepted = [case["name"] for case in cases if schema(f"{kind}_descriptor").is_valid(case["descriptor"])]
    assert accepted == [case["name"] for case in cases if case["valid"] or case.get("utf16")]


@each("case", load("registry-frames")["cases"])
def test_the_schemas_agree_with_the_registry_vectors(case):
    assert schema("from_app").is_valid(expand(case["frame"])) == case["valid"]


@pytest.mark.parametrize(
    ("pattern", "value"),
    [
        ({"a": None}, {}),
        ({"a": {"$absent": True}}, {"a": None}),
        ({"a": {"$any": "string"}}, {"a": ""}),
        ({}, None),
        ([1], [1, 2]),
        (1, True),
    ],
)
def test_a_pattern_can_fail(pattern, value):
    assert not matches(pattern, value)
