import dataclasses
import datetime
import decimal
import enum
import json
import math
import struct
import uuid

import attrs
import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appduct.app.encoding import encode
from appduct.protocol.jsontext import NotJson

values = st.recursive(
    st.none() | st.floats() | st.integers() | st.sampled_from([2**64, -(2**63) - 1]) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@dataclasses.dataclass
class InDataclass:
    value: float


@attrs.define
class InAttrs:
    value: float


class InStruct(msgspec.Struct):
    value: float


def in_enum(value):
    return enum.Enum("Level", {"only": value}).only


@given(values)
def test_a_value_is_refused_just_when_the_standard_encoder_refuses_it(value):
    try:
        json.dumps(value, allow_nan=False)
    except ValueError:
        with pytest.raises(NotJson):
            encode([None, value])
    else:
        assert json.loads(encode([None, value])) == [None, value]


@pytest.mark.parametrize("holder", [InDataclass, InAttrs, InStruct, in_enum, lambda value: {value}])
@pytest.mark.parametrize("bits", ["7ff0", "fff0", "7ff8", "fff8", "7fff"])
def test_infinities_and_every_kind_of_nan_are_found_inside_any_type(holder, bits):
    (number,) = struct.unpack(">d", bytes.fromhex(bits.ljust(16, "0")))
    assert not math.isfinite(number) and b"1.5" in encode([None, holder(1.5)])
    with pytest.raises(NotJson):
        encode([None, holder(number)])


@pytest.mark.parametrize(
    "value",
    [
        0xCB7FF800,
        b"\xcb\x7f\xf8",
        1.7976931348623157e308,
        datetime.datetime.min,
        datetime.datetime.max.replace(tzinfo=datetime.UTC),
        datetime.timedelta(days=1),
        decimal.Decimal("NaN"),
        uuid.UUID(int=1),
        {1: None},
    ],
    ids=repr,
)
def test_a_null_beside_a_value_does_not_change_it(value):
    assert encode([None, value]) == b"[null,%b]" % msgspec.json.encode(value)
