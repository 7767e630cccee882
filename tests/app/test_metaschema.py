import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft4Validator, Draft202012Validator, SchemaError
from jsonschema_specifications import REGISTRY

from appduct.app.metaschema import check_schema

KEYWORDS = sorted(
    {key for uri in REGISTRY if "2020-12" in uri for key in REGISTRY.contents(uri).get("properties", {})}
)
LEAVES = [None, True, -1, 0, 1.5, "string", "(", "a#b", [], ["a"], ["a", "a"], {}, {"(": True}, {"a": ["b"]}]
BAD = {"type": "strin"}


def verdict(check, *arguments):
    try:
        check(*arguments)
    except SchemaError as error:
        return error.message
    return None


def assert_same_verdict(schema):
    expected = verdict(Draft202012Validator.check_schema, schema)
    assert verdict(check_schema, Draft202012Validator, schema) == expected


@pytest.mark.parametrize("keyword", KEYWORDS)
def test_each_keyword_is_judged_as_jsonschema_judges_it(keyword):
    for value in *LEAVES, BAD, [BAD], {"a": BAD}:
        assert_same_verdict({keyword: value})


@given(
    st.recursive(
        st.sampled_from(LEAVES),
        lambda inner: (
            st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYWORDS), inner, max_size=2)
        ),
        max_leaves=5,
    )
)
def test_so_is_a_nested_schema(value):
    assert_same_verdict({"properties": {"a": value}})


def test_another_dialect_keeps_its_own_rules():
    schema = {"required": []}
    check_schema(Draft202012Validator, schema)
    with pytest.raises(SchemaError):
        check_schema(Draft4Validator, schema)


def test_a_good_schema_needs_no_second_look(monkeypatch):
    monkeypatch.setattr(Draft202012Validator, "check_schema", pytest.fail)
    check_schema(Draft202012Validator, {"properties": {"a": {"type": ["string", "null"], "minLength": 1}}})
