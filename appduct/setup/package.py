"""Plans the npm package: its archive in the project's .appduct, as a `file:` dependency."""

from pathlib import Path

from appduct import __version__
from appduct.pairing.errors import bad_file
from appduct.setup import managers
from appduct.setup.changes import Action, Change, NotEditable, Plan, Write, contents
from appduct.setup.ignoring import plan_unignoring
from appduct.setup.json_files import with_member
from appduct.setup.manifest import Manifest

# The user has put a copy of their own in its place.
_OWN_COPIES = ("workspace:", "link:", "portal:", "catalog:")


def plan_package(manifest: Manifest, archive: Path | None, used_by: str) -> Plan:
    """With no `archive`, which has yet to be built, the plan is only good for showing."""
    if manifest.wanted("appduct").startswith(_OWN_COPIES):
        return Plan()
    name = f".appduct/{archive.name if archive else f'appduct-{__version__}-HASH.tgz'}"
    # A production install that has the framework, which may load its config, must have appduct too.
    group = manifest.group_of("appduct") or manifest.group_of(used_by) or "dependencies"
    try:
        actions = _actions(manifest, group, name, archive.read_bytes() if archive else b"")
    except NotEditable as why:
        raise bad_file(manifest.path, f"appduct cannot be added, because {why}.") from None
    plan = plan_unignoring(manifest, name)
    if actions:
        verb = "Bring the npm package up to date" if manifest.lists("appduct") else "Add the npm package"
        command = " ".join(managers.install_command(manifest).command)
        summary = f"{verb}: put {name} in `{group}`, and run `{command}`."
        plan.changes.insert(0, Change(summary=summary, actions=actions))
        if (manifest.directory / "Dockerfile").is_file() and not manifest.lists("appduct"):
            plan.steps.append("In Dockerfile, copy .appduct along with package.json, before the install.")
    return plan


def _actions(manifest: Manifest, group: str, name: str, packed: bytes) -> list[Action]:
    copy = manifest.directory / name
    actions: list[Action] = []
    if (before := contents(copy)) != packed:
        actions.append(Write(path=copy, before=before, after=packed))
    if manifest.wanted("appduct").replace("file:./", "file:") != f"file:{name}":
        before = contents(manifest.path)
        after = with_member(before or b"", group, "appduct", f"file:./{name}")
        actions.append(Write(path=manifest.path, before=before, after=after))
    if actions or not managers.is_installed(manifest):
        actions.append(managers.install_command(manifest))
    older = sorted(set(copy.parent.glob("appduct-*.tgz")) - {copy})
    return actions + [Write(path=path, before=contents(path), after=None) for path in older]
