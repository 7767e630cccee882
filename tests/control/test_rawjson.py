import json
import pickle
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from appduct.control.messages import remote_error
from appduct.control.rawjson import decode, elements, encode, encode_object, members

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
    max_leaves=12,
)


def from_deep_in_the_stack(work, frames=600):
    return from_deep_in_the_stack(work, frames - 1) if frames else work()


@given(st.dictionaries(st.text(), json_values, max_size=5))
def test_members_are_the_encoded_values(value):
    assert {key: decode(part) for key, part in members(encode(value)).items()} == value


@given(st.lists(json_values, max_size=5))
def test_elements_are_the_encoded_values(values):
    assert [decode(part) for part in elements(encode(values))] == values


def test_an_object_drops_only_its_own_nones_and_keeps_bytes():
    encoded = encode_object({"gone": None, "kept": {"a": None}, "raw": b"1.10"})
    assert encoded == b'{"kept":{"a":null},"raw":1.10}'


def test_text_is_sent_at_its_own_size_and_half_an_emoji_is_still_json():
    assert encode("日本") == '"日本"'.encode()
    assert json.loads(encode("\\\ud83d").decode()) == "\\\ud83d"


@pytest.mark.parametrize("digits", ["1e999", "-1.5e400", "7" * 5000], ids=lambda digits: digits[:8])
def test_a_number_too_large_for_python_keeps_its_value(digits):
    assert decode(digits.encode()) == Decimal(digits)


def test_an_error_keeps_odd_details_wherever_it_is_read():
    deep = "[" * 800 + "]" * 800
    body = f'{{"message":"m","data":{{"type":"t","details":{{"deep":{deep},"big":1e999}}}}}}'.encode()
    error = from_deep_in_the_stack(lambda: remote_error(body))
    assert (error.details["big"], len(error.details["deep"])) == (Decimal("1e999"), 1)
    assert pickle.loads(pickle.dumps(remote_error(b'{"message":"m","data":{"type":"t"}}'))).type == "t"
