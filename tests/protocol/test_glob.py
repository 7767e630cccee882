import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appduct.protocol.glob import Glob


def model(pattern, name):
    if not pattern:
        return not name
    if pattern[0] == "*":
        return any(model(pattern[1:], name[skip:]) for skip in range(len(name) + 1))
    return name[:1] == pattern[0] and model(pattern[1:], name[1:])


@pytest.mark.parametrize(
    ("pattern", "name", "matches"),
    [
        ("cart.*", "cart.item_added", True),
        ("cart.*", "cart.", True),
        ("cart.*", "cartXitem", False),
        ("checkout_completed", "checkout_completed_v2", False),
        ("checkout_completed", "checkout_completed\n", False),
        ("Cart.*", "cart.x", False),
        ("a*b", "a\n\nb", True),
        ("a[1]?", "a[1]?", True),
        ("a[1]?", "a1x", False),
        ("ab*ba", "aba", False),
        ("*a*a*a*a*a*a*a*a*b", "a" * 4096, False),
    ],
)
def test_examples(pattern, name, matches):
    assert Glob(pattern).matches(name) is matches


@settings(max_examples=1000)
@given(st.text("ab**.\n", max_size=7), st.text("aab.*\n", max_size=8))
def test_agrees_with_a_backtracking_model(pattern, name):
    assert Glob(pattern).matches(name) == model(pattern, name)
