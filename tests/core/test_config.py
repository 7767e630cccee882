import re
from pathlib import Path

import msgspec
import pytest

from appduct.core.config import Config, parse_config


@pytest.mark.parametrize(
    ("written", "named"),
    [
        ({"wsPort": 1}, "wsPort"),
        ({"wssPort": "8443"}, "wssPort"),
        ({"wssPort": 65536}, "wssPort"),
        ({"wssPort": True}, "wssPort"),
        ({"graceSeconds": 0}, "graceSeconds"),
        ({"graceSeconds": float("nan")}, "graceSeconds"),
        ({"advertisedIp": "laptop"}, "advertisedIp"),
        ({"wssHost": ""}, "wssHost"),
        ({"webOrigins": ["https://shop.test/"]}, "webOrigins"),
        ({"policy": {"defualt": "deny"}}, "defualt"),
        ({"policy": {"default": "Deny"}}, "policy.default"),
        ({"policy": {"tools": {"pixel/wipe": "denied"}}}, "pixel/wipe"),
        ({"policy": {"tools": {"wipe": "deny"}}}, "wipe"),
        ({"policy": {"tools": {"Pixel 8/wipe": "deny"}}}, "Pixel 8/wipe"),
        ({"policy": {"tools": {"pixel/*": "deny"}}}, "pixel/*"),
    ],
)
def test_a_bad_key_or_value_is_named(written, named):
    with pytest.raises(ValueError, match=re.escape(named)):
        parse_config(written)


@pytest.mark.parametrize("value", ["ALLOW", "", True, None])
def test_a_key_with_fixed_values_lists_them(value):
    for policy in {"default": value}, {"destructive": value}, {"tools": {"*/wipe": value}}:
        with pytest.raises(ValueError, match="must be") as refused:
            parse_config({"policy": policy})
        assert all(f'"{each}"' in str(refused.value) for each in ("allow", "prompt", "deny"))


def test_the_docs_list_every_key():
    page = (Path(__file__).parents[2] / "docs/4-reference/configuration.md").read_text()
    keys = page.partition("## config.json")[2].partition("## Policy")[0]
    documented = re.findall(r"^\| `(\w+)`", keys, re.MULTILINE)
    assert sorted(documented) == sorted(field.encode_name for field in msgspec.structs.fields(Config))
