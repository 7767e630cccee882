import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appduct.setup.agents import mcp_entry, plan_agents
from appduct.setup.json_files import with_member
from tests.init.conftest import carry_out, files
from tests.init.test_configs import SAVED_AS, before_and_after
from tests.pairing.checks import write

ENTRY = {"command": "appduct", "args": ["mcp"]}
VS_CODE = """\
// My servers
{
\t"servers": {
\t\t"z": { "url": "http://localhost/*" },
\t\t"b": { "env": { "KEY": "secret" } }, // mine«
\t\t"appduct": {
\t\t\t"type": "stdio",
\t\t\t"command": "appduct",
\t\t\t"args": ["mcp"]
\t\t},»
\t},
}
"""
CODEX = """\
model = "m" # mine

[mcp_servers.other]
command = "other"«

[mcp_servers.appduct]
command = "appduct"
args = ["mcp"]»
"""


def plan(project):
    return plan_agents(project, mcp_entry(None))


def test_a_bare_project_gets_one_entry_and_the_skill(project):
    carry_out(plan(project))
    assert json.loads((project / ".mcp.json").read_text()) == {"mcpServers": {"appduct": ENTRY}}
    assert {path.name for path in project.iterdir()} == {".mcp.json", ".claude"}
    assert b"name: appduct" in files(project)[".claude/skills/appduct/SKILL.md"]
    assert plan(project).changes == []


def test_each_host_that_the_project_or_its_user_has_gets_one(project):
    write(project, {".cursorrules": "", ".vscode/extensions.json": {}, "GEMINI.md": ""})
    (project.parent / ".codex").mkdir()
    carry_out(plan(project))
    made = files(project)
    assert json.loads(made[".cursor/mcp.json"]) == json.loads(made[".gemini/settings.json"])
    assert json.loads(made[".cursor/mcp.json"]) == {"mcpServers": {"appduct": ENTRY}}
    assert json.loads(made[".vscode/mcp.json"]) == {"servers": {"appduct": {"type": "stdio", **ENTRY}}}
    assert tomllib.loads(made[".codex/config.toml"].decode()) == {"mcp_servers": {"appduct": ENTRY}}
    assert made[".agents/skills/appduct/SKILL.md"] == made[".claude/skills/appduct/SKILL.md"]
    assert files(project.parent / ".codex") == {} and plan(project).changes == []


@pytest.mark.parametrize(("name", "case"), [(".vscode/mcp.json", VS_CODE), (".codex/config.toml", CODEX)])
@pytest.mark.parametrize("form", ["LF", "CRLF and a BOM"])
def test_other_entries_comments_and_layout_stay(project, name, case, form):
    before, after = before_and_after(SAVED_AS[form](case))
    write(project, {name: before})
    carry_out(plan(project))
    assert files(project)[name].decode() == after.decode()


def test_an_entry_that_the_user_changed_stays(project):
    write(project, {".mcp.json": {"mcpServers": {"appduct": {"command": "/opt/appduct"}}}})
    assert [change.summary for change in plan(project).changes if ".mcp.json" in change.summary] == []


def test_files_that_are_links_to_one_another_stay_so(project):
    write(project, {".mcp.json": "{}", ".codex/config.toml": "", ".agents/skills/mine": ""})
    for link, target in (".cursor/mcp.json", "../.mcp.json"), (".claude/skills", "../.agents/skills"):
        (project / link).parent.mkdir()
        (project / link).symlink_to(target)
    carry_out(plan(project))
    assert (project / ".cursor/mcp.json").is_symlink()
    assert json.loads((project / ".mcp.json").read_text()) == {"mcpServers": {"appduct": ENTRY}}


@pytest.mark.parametrize(
    ("name", "saved", "why"),
    [
        (".mcp.json", '{"mcpServers": {', "could not be parsed"),
        (".mcp.json", "[]", "does not hold a JSON object"),
        (".mcp.json", "{}) + ({}", "does not hold a JSON object"),
        (".mcp.json", '{"mcpServers": null}', "is not an object"),
        (".mcp.json", "{}".encode("utf-16"), "not in UTF-8"),
        (".codex/config.toml", "model = ", "not valid TOML"),
        (".codex/config.toml", 'mcp_servers = { a = { command = "a" } }', "written inline"),
    ],
)
def test_a_file_that_cannot_be_edited_is_left_alone_with_the_entry_to_add(project, name, saved, why):
    write(project, {name: saved})
    before, planned = files(project)[name], plan(project)
    carry_out(planned)
    assert files(project)[name] == before
    assert why in planned.steps[0] and json.dumps(ENTRY) in planned.steps[0]


keys = st.sampled_from(["a", "appduct", "group", "z", 'é "\\ // }'])
values = st.recursive(
    st.none() | keys, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner), max_leaves=5
)


@settings(max_examples=60)
@given(st.dictionaries(keys, st.dictionaries(keys, values)), st.sampled_from([None, 0, 4, "\t"]))
def test_setting_a_member_changes_nothing_else(document, indent):
    edited = with_member(json.dumps(document, indent=indent).encode(), "group", "appduct", "file:a")
    assert json.loads(edited) == document | {"group": document.get("group", {}) | {"appduct": "file:a"}}
