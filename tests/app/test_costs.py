import subprocess
import sys

import jsonschema
import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from appduct.app.plain_schemas import _Plain, is_plain_and_valid
from tests.support.daemon import PATIENCE_SECONDS

PROGRAM = """
import sys
from appduct.app import App

def loaded():
    print(*sorted(sys.modules.keys() & {"asyncio", "attr", "cryptography", "jsonschema", "websockets"}))

app = App()
@app.tool
def add(a: int, b: int) -> int:
    "Adds."
loaded()
app.connect()
assert app.flush()
loaded()
"""

TEXTS = st.sampled_from(
    ["string", "object", "int", "(", "a+", "", "https://json-schema.org/draft/2020-12/schema"]
)
SCALARS = TEXTS | st.sampled_from([None, True, -1, 0, 2, 1.5, 2.0])
KEYWORDS = st.sampled_from([field.encode_name for field in msgspec.structs.fields(_Plain)])
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYWORDS, inner, max_size=2),
    max_leaves=3,
)


def test_an_app_loads_a_library_only_once_it_needs_it(daemon):
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM], capture_output=True, text=True, timeout=PATIENCE_SECONDS
    )
    assert done.stdout.splitlines() == ["", "asyncio websockets"], done.stderr


@settings(max_examples=400)
@given(KEYWORDS, VALUES)
def test_a_schema_that_is_taken_at_a_glance_passes_the_metaschema(keyword, value):
    if is_plain_and_valid({keyword: value}):
        jsonschema.Draft202012Validator.check_schema({keyword: value})


def test_a_usual_schema_is_taken_at_a_glance_and_a_fault_in_it_is_not():
    def order(**sku):
        lines = {"type": "array", "items": {"properties": {"sku": {"type": ["string", "null"], **sku}}}}
        return {"type": "object", "properties": {"lines": lines}, "required": ["lines"]}

    assert is_plain_and_valid(order(pattern="^A", minLength=1, description="Its code."))
    faults = (
        {"pattern": "("},
        {"minLength": -1},
        {"required": ["a", "a"]},
        {"anyOf": []},
        {"$ref": "#/nowhere"},
    )
    assert not any(is_plain_and_valid(order(**fault)) for fault in faults)
