"""Plans the MCP entry and the skill, for each coding agent that is in use."""

import json
import os
import tomllib
from dataclasses import dataclass
from pathlib import Path

from appduct import skill
from appduct.setup.changes import Action, Change, NotEditable, Plan, Write, contents, left_alone
from appduct.setup.json_files import has_member, text_at, with_member
from appduct.setup.source import with_lines
from appduct.system.programs import find_program

Entry = dict[str, str | list[str]]


@dataclass(frozen=True)
class Host:
    name: str
    file: str
    group: str = "mcpServers"
    skills: str = ".claude/skills"
    # Any of these, in the project or in the home directory, shows that it is in use. With none, it always is.
    signs: tuple[str, ...] = ()


_HOSTS = (
    Host("Claude Code", ".mcp.json"),
    Host("Cursor", ".cursor/mcp.json", signs=(".cursor", ".cursorrules")),
    Host("VS Code", ".vscode/mcp.json", group="servers", signs=(".vscode",)),
    Host("Codex", ".codex/config.toml", group="mcp_servers", skills=".agents/skills", signs=(".codex",)),
    Host("Gemini CLI", ".gemini/settings.json", skills=".agents/skills", signs=(".gemini", "GEMINI.md")),
)


def mcp_entry(scheme: str | None) -> Entry:
    # A host may start the server outside the project, so the entry names the scheme.
    return {"command": "appduct", "args": ["mcp", *(["--scheme", scheme] if scheme else [])]}


def hosts_in_use(directory: Path) -> list[Host]:
    return [host for host in _HOSTS if _is_in_use(host, directory)]


def saved_command(directory: Path, host: Host) -> str | None:
    """None if the host's file has no entry for us, and empty if that has no command. Raises NotEditable."""
    saved = contents(directory / host.file) or b""
    if host.file.endswith(".toml"):
        servers = _read_toml(saved, "it is not valid TOML").get(host.group)
        entry = servers.get("appduct") if isinstance(servers, dict) else None
        return str(entry.get("command", "")) if isinstance(entry, dict) else None
    return (
        text_at(saved, host.group, "appduct", "command") if has_member(saved, host.group, "appduct") else None
    )


def plan_agents(directory: Path, entry: Entry) -> Plan:
    hosts = hosts_in_use(directory)
    # One host's file is often a link to another's.
    by_file: dict[str, Host] = {}
    for host in hosts:
        by_file.setdefault(os.path.realpath(directory / host.file), host)
    plan = Plan()
    for host in by_file.values():
        plan += _plan_entry(directory, host, entry)
    for skills in dict.fromkeys(host.skills for host in hosts):
        plan += _plan_skill(directory, skills)
    if not find_program("appduct"):
        plan.steps.append("Put `appduct` on your PATH, where an agent's host will look for it.")
    return plan


def _is_in_use(host: Host, directory: Path) -> bool:
    places = directory, Path.home()
    return not host.signs or any(os.path.exists(place / sign) for place in places for sign in host.signs)


def _plan_entry(directory: Path, host: Host, entry: Entry) -> Plan:
    """An entry named appduct that is already there is the user's, and stays."""
    path = directory / host.file
    if host.group == "servers":
        entry = {"type": "stdio", **entry}
    try:
        before = contents(path)
        after = (_in_toml if path.suffix == ".toml" else _in_json)(before or b"", host.group, entry)
    except NotEditable as why:
        return left_alone(
            host.file, why, f"add to `{host.group}` a server named appduct: {json.dumps(entry)}"
        )
    if after == before:
        return Plan()
    summary = f"In {host.file}, add the MCP server `appduct {' '.join(entry['args'])}`, for {host.name}."
    return Plan(changes=[Change(summary=summary, actions=[Write(path=path, before=before, after=after)])])


def _in_json(saved: bytes, group: str, entry: Entry) -> bytes:
    return saved if has_member(saved, group, "appduct") else with_member(saved, group, "appduct", entry)


def _in_toml(saved: bytes, group: str, entry: Entry) -> bytes:
    servers = _read_toml(saved, "it is not valid TOML").get(group)
    if isinstance(servers, dict) and "appduct" in servers:
        return saved
    table = [f"[{group}.appduct]", *(f"{key} = {json.dumps(value)}" for key, value in entry.items())]
    edited = with_lines(saved, table)
    _read_toml(edited, f"its `{group}` is written inline")
    return edited


def _read_toml(saved: bytes, or_else: str) -> dict[str, object]:
    try:
        return tomllib.loads(saved.decode("utf-8-sig"))
    except ValueError:
        raise NotEditable(or_else) from None


def _plan_skill(directory: Path, skills: str) -> Plan:
    writes: list[Action] = []
    for name, page in skill.pages().items():
        path = directory / skills / "appduct" / name
        try:
            before = contents(path)
        except NotEditable as why:
            return left_alone(skills, why, f"install the skill with `appduct skill install {skills}`")
        # Git may have checked it out with CRLF.
        if before is None or before.splitlines() != page.splitlines():
            writes.append(Write(path=path, before=before, after=page))
    return Plan(
        changes=[Change(summary=f"Install the agent skill in {skills}/appduct.", actions=writes)]
        if writes
        else []
    )
