"""Finds the package manager that a project uses, and runs it."""

import os
import subprocess

from appduct.protocol.errors import AppductError
from appduct.setup.changes import Install
from appduct.setup.manifest import Manifest
from appduct.system.programs import find_program

# npm comes last: its lock file is the one that is left behind by mistake.
_FILES = {
    "pnpm": ("pnpm-lock.yaml", "pnpm-workspace.yaml"),
    "bun": ("bun.lock", "bun.lockb"),
    "yarn": ("yarn.lock", ".yarnrc.yml", ".pnp.cjs", ".pnp.loader.mjs"),
    "npm": ("package-lock.json", "npm-shrinkwrap.json"),
}
# Where CI is set, pnpm and Yarn would refuse to update their lock files.
_FLAGS = {"pnpm": ["--no-frozen-lockfile"]}
_ENVIRONMENT = {"YARN_ENABLE_IMMUTABLE_INSTALLS": "false"}
_LINES_OF_A_FAILURE = 25


def install_command(manifest: Manifest) -> Install:
    owners = [manifest, manifest.workspace_root()]
    name = next(filter(None, map(_manager_of, owners)), "npm")
    # In a workspace, Yarn 1 finds a member's archive only from the root.
    is_from_root = name == "yarn" and not (manifest.directory / "yarn.lock").exists()
    return Install(
        command=[name, "install", *_FLAGS.get(name, [])],
        run_in=owners[-1].directory if is_from_root else manifest.directory,
        project=manifest.directory,
        touches=[owner.directory / file for owner in owners for file in ("package.json", *_FILES[name])],
    )


def is_installed(manifest: Manifest) -> bool:
    # Under Yarn's Plug'n'Play there is no node_modules.
    maps = (owner.directory / ".pnp.cjs" for owner in (manifest, manifest.workspace_root()))
    return bool(manifest.installed("appduct")) or any(
        path.is_file() and b'"appduct"' in path.read_bytes() for path in maps
    )


def run(install: Install) -> None:
    name, *arguments = install.command
    program = find_program(name)
    if not program:
        raise _failed(f"This project uses {name}, which is not on PATH.")
    # With NODE_ENV=production, an install would remove the project's devDependencies.
    environment = {name: value for name, value in os.environ.items() if name != "NODE_ENV"}
    done = subprocess.run(
        [program, *arguments],
        cwd=install.run_in,
        env=environment | _ENVIRONMENT | {"NO_COLOR": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    command = " ".join(install.command)
    if done.returncode:
        said = done.stdout.decode(errors="replace").strip().splitlines()[-_LINES_OF_A_FAILURE:]
        raise _failed("\n  ".join([f"`{command}` exited with {done.returncode}:", *said]))
    if not is_installed(Manifest(install.project)):
        raise _failed(
            f"`{command}` did not install appduct. Is this directory one of the workspace's packages?"
        )


def _failed(message: str) -> AppductError:
    return AppductError("setup_error", message)


def _manager_of(manifest: Manifest) -> str | None:
    declared = str(manifest.fields.get("packageManager")).partition("@")[0]
    if declared in _FILES:
        return declared
    present = (
        name for name, files in _FILES.items() if any((manifest.directory / f).exists() for f in files)
    )
    return next(present, None)
