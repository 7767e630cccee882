import pytest
from hypothesis import given
from hypothesis import strategies as st

from appduct.protocol.errors import AppductError
from appduct.protocol.link import Link, decode_payload, deep_link, encode_payload, page_link, parse_link

links = st.builds(
    Link,
    st.ip_addresses(),
    st.integers(1, 65535),
    st.text(min_size=1, max_size=60),
    st.binary(min_size=32, max_size=32),
    st.integers(0, 2**64 - 1),
)


@given(links)
def test_a_link_survives_each_form(link):
    payload, pin = encode_payload(link), "sha256/a+b/c="
    assert parse_link(payload) == (link, None)
    assert parse_link(f" {deep_link('shop', payload, pin)}\n") == (link, pin)
    assert parse_link(page_link("http://localhost:3000/?a=1", payload)) == (link, None)


@given(links, st.integers(1, 40))
def test_a_cut_payload_is_refused(link, cut):
    with pytest.raises(AppductError, match="malformed"):
        decode_payload(encode_payload(link)[:-cut])


def test_a_pages_own_fragment_is_kept_and_an_old_link_replaced():
    assert page_link("http://localhost/#/cart&appduct=old", "new") == "http://localhost/#/cart&appduct=new"
