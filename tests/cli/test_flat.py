import json

from hypothesis import given
from hypothesis import strategies as st

from appduct.control.flat import flat_event, flat_wait
from appduct.core.app_events import cap_payload

texts = st.text(min_size=1) | st.sampled_from([',"payload":', ',"data":{', ',"ts":', '\\","payload":1}}'])
payloads = st.recursive(
    st.none() | st.integers() | texts,
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["a", "data", "payload"]), inner),
    max_leaves=8,
)


def encoded(name, payload=None):
    data = f'"name":{json.dumps(name)},"ts":7' + (f',"payload":{payload}' if payload else "")
    return b'{"kind":"app_event","sessionId":"s","alias":"shop","ts":1,"seq":3,"data":{%b}}' % data.encode()


@given(texts, payloads, st.integers(1, 60))
def test_flattening_agrees_with_decoding(name, payload, cap):
    event = cap_payload(encoded(name, json.dumps(payload)), cap)
    expected = json.loads(event)["data"] | {"seq": 3, "sessionId": "s", "alias": "shop"}
    assert json.loads(flat_event(event)) == expected and expected["ts"] == 7


def test_the_payload_keeps_its_bytes_and_an_absent_one_stays_absent():
    assert b'"payload":[1.10, 1e999],' in flat_event(encoded("a", "[1.10, 1e999]"))
    assert "payload" not in json.loads(flat_event(encoded("a")))


def test_a_wait_adds_its_gaps():
    result = b'{"result":1,"event":%b,"dropped":0,"interruptedAfter":0}' % encoded("a")
    gaps = {"dropped": 0, "interruptedAfter": 0}
    assert json.loads(flat_wait(result)) == json.loads(flat_event(encoded("a"))) | gaps
