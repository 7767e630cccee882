"""Keeps git from ignoring the npm archive, without which a teammate's install fails."""

import subprocess
import tempfile
from pathlib import Path

from appduct.setup.changes import Change, NotEditable, Plan, Write, contents, left_alone
from appduct.setup.manifest import Manifest
from appduct.setup.source import with_lines
from appduct.system.programs import find_program

_COMMENT = "# package.json needs appduct's archive, so it is committed."
_SETTINGS = ".appduct/config.json"
# Stands for the project's other files.
_MANIFEST = "package.json"


def plan_unignoring(manifest: Manifest, archive: str) -> Plan:
    directory = manifest.directory
    ignored = _ignored(manifest, [archive, _SETTINGS, _MANIFEST])
    if archive not in ignored or _MANIFEST in ignored:
        return Plan()
    rules = ["!/.appduct/appduct-*.tgz"]
    if _SETTINGS in ignored:
        # Git does not look inside a directory that is ignored. The rest of this one stays ignored.
        rules = ["!/.appduct/", "/.appduct/*", *rules]
    plan = _add_rules(directory, ".gitignore", rules)
    # A file further down has the last word.
    if (directory / ".appduct/.gitignore").is_file():
        plan += _add_rules(directory, ".appduct/.gitignore", ["!appduct-*.tgz"])
    return plan


def _add_rules(directory: Path, name: str, rules: list[str]) -> Plan:
    try:
        before = contents(directory / name)
    except NotEditable as why:
        return left_alone(name, why, f"add {', '.join(f'`{rule}`' for rule in rules)}")
    write = Write(path=directory / name, before=before, after=with_lines(before or b"", [_COMMENT, *rules]))
    return Plan(
        changes=[Change(summary=f"In {name}, stop ignoring the archive.", actions=[write], shown=write)]
    )


def _ignored(manifest: Manifest, paths: list[str]) -> list[str]:
    git = find_program("git")
    if not git:
        return []

    def run(*words: str) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(
            [git, *words], cwd=manifest.directory, stdin=subprocess.DEVNULL, capture_output=True
        )

    answer = run("check-ignore", "--no-index", *paths)
    if answer.returncode > 1:
        # A new project has its .gitignore before it has a repository.
        with tempfile.TemporaryDirectory() as empty:
            run("init", "--bare", empty)
            top = str(manifest.workspace_root().directory)
            answer = run("--git-dir", empty, "--work-tree", top, "check-ignore", "--no-index", *paths)
    return answer.stdout.decode().splitlines()
