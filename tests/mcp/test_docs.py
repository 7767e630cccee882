"""Runs the examples of docs/4-reference/mcp.md."""

import json
import re
import shlex
import subprocess
import tomllib
from pathlib import Path

import httpx2

from appduct.app.shop import build_shop
from tests.mcp.host import http_call, texts
from tests.support.daemon import PATIENCE_SECONDS

PAGE = (Path(__file__).parents[2] / "docs/4-reference/mcp.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)\n```", PAGE, re.S)


def test_each_hosts_entry_starts_the_server(start_host):
    commands = [shlex.split(blocks("sh")[0].partition(" -- ")[2])]
    for config in *map(json.loads, blocks("json")), *map(tomllib.loads, blocks("toml")):
        (servers,) = config.values()
        commands.append([servers["appduct"]["command"], *servers["appduct"]["args"]])
    assert commands == [["appduct", "mcp"]] * 4
    assert start_host().request("ping") == {}


def test_the_example_gives_what_it_shows(host):
    (example,) = blocks("text")
    with build_shop() as shop:
        shop.connect()
        for exchange in example.split("→ appduct_")[1:]:
            asked, *shown = exchange.strip().split("\n← ")
            tool, _, arguments = asked.partition(" ")
            for text, pattern in zip(texts(host.use(tool, **json.loads(arguments))), shown, strict=True):
                assert re.fullmatch(".*".join(map(re.escape, pattern.split("…"))), text)


def test_the_table_has_each_tools_arguments_and_defaults(start_host):
    for tool in start_host().request("tools/list")["tools"]:
        schema = tool["inputSchema"]
        arguments = [
            f"`{name}{'' if name in schema.get('required', []) else '?'}`"
            + (f" ({field['default']})" if "default" in field else "")
            for name, field in schema["properties"].items()
        ]
        assert f"| `{tool['name']}` | {', '.join(arguments)} |" in PAGE


def test_the_http_commands(daemon, state_dir, start_http, tmp_path):
    _, serve, register = blocks("sh")
    server = start_http(shlex.split(serve.replace("8765", "0")))
    (tmp_path / ".appduct").symlink_to(state_dir)
    script = 'claude() { printf "%s\\n" "$@"; }; ' + register
    env = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"}
    words = subprocess.check_output(["/bin/sh", "-c", script], env=env, text=True).splitlines()
    assert re.sub(r":\d+/", ":8765/", server.url) in words
    with httpx2.Client(
        headers=[tuple(words[-1].split(": "))], trust_env=False, timeout=PATIENCE_SECONDS
    ) as web:
        assert "no_session" in web.post(server.url, **http_call("appduct_list_tools")).text
