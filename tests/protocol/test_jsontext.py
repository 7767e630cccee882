import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import Raw, ValidationError

from appduct.protocol.jsontext import NotJson, Reader, as_compact, is_deeper
from appduct.protocol.text import printable

read = Reader(Raw).read


@given(
    st.lists(st.sampled_from(["\ud83d", "\ude00", "\\", "ud83d", "a", '"', "é"])), st.sampled_from([0, 2000])
)
def test_only_lone_surrogates_are_replaced(pieces, padding):
    text = "".join(pieces) + "x" * padding
    expected = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    assert json.loads(bytes(read(json.dumps(text).encode()))) == expected


def test_long_text_cannot_break_out_of_its_brackets():
    with pytest.raises((NotJson, ValidationError)):
        read(b'"%b"],[1' % (b"x" * 2000))


def test_whatever_depth_passes_can_be_read_inside_a_reply():
    def passes(depth):
        try:
            return read(b"[" * depth + b"]" * depth)
        except NotJson:
            return False

    deepest = next(depth for depth in range(100, 1000, 5) if not passes(depth + 5))
    assert deepest >= 500 and not passes(50_000)
    assert json.loads("[" * (deepest + 25) + "]" * (deepest + 25))


@given(
    st.recursive(
        st.text('[]{"\\', max_size=3),
        lambda inner: st.lists(inner, max_size=3) | st.fixed_dictionaries({"]": inner}),
    ),
    st.integers(0, 12),
)
def test_levels_are_counted_exactly_whatever_the_strings_hold(value, wrappers):
    def levels(value):
        inner = value.values() if isinstance(value, dict) else value
        return 0 if isinstance(value, str) else 1 + max(map(levels, inner), default=0)

    for _ in range(wrappers):
        value = [[], value]
    text, depth = json.dumps([value]).encode(), levels([value])
    assert (is_deeper(text, depth - 1), is_deeper(text, depth)) == (True, False)


@given(st.text(st.characters(max_codepoint=0x2100)))
def test_escaping_leaves_json_meaning_the_same(text):
    escaped = printable(json.dumps(text, ensure_ascii=False))
    assert json.loads(escaped) == text
    assert len(escaped.splitlines()) == 1
    assert not set(escaped) & set("\x1b\x7f\x9b\u202e")


@given(
    st.recursive(st.integers() | st.text('a ,:"]\\', max_size=4), lambda inner: st.lists(inner, max_size=3)),
    st.data(),
)
def test_text_is_taken_for_compact_only_when_it_is(value, data):
    tokens = re.findall(r'"(?:\\.|[^"\\])*"|-?\d+|.', json.dumps({"k": value}, separators=(",", ":")))
    at = data.draw(st.integers(1, len(tokens) - 1))
    spaced = "".join([*tokens[:at], data.draw(st.text(" \t\n", max_size=2)), *tokens[at:]])
    assert as_compact(spaced.encode()) == "".join(tokens).encode()
