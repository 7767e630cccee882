"""`appduct init --yes` and an upgrade under each real package manager, then a teammate's clean install."""

import os
import tarfile

import pytest

from tests.cli.running import appduct
from tests.pairing.checks import write
from tests.setups.projects import commit_all, place  # noqa: F401
from tests.support.environments import run

# The package, its install that must not change the lock file, and how it runs Node.
MANAGERS = {
    "npm10": ("npm@10", "npm ci", "node"),
    "npm11": ("npm@11", "npm ci", "node"),
    "npm12": ("npm@12", "npm ci", "node"),
    "pnpm": ("pnpm@latest", "pnpm install --frozen-lockfile", "node"),
    "yarn1": ("yarn@1", "yarn install --frozen-lockfile", "node"),
    "berry": ("@yarnpkg/cli-dist@latest", "yarn install --immutable", "yarn node"),
    "bun": ("bun@latest", "bun install --frozen-lockfile", "node"),
}
CHECK = """\
import "is-number";
import config from "./vite.config.mjs";
console.log(config.plugins.flat()[0].name);
"""
CACHES = (
    "npm_config_cache",
    "pnpm_config_store_dir",
    "YARN_CACHE_FOLDER",
    "YARN_GLOBAL_FOLDER",
    "BUN_INSTALL_CACHE_DIR",
)
OLD = ".appduct/appduct-0.1.0-old.tgz"


@pytest.fixture(scope="module", params=MANAGERS)
def manager(request, tmp_path_factory):
    package, frozen, node = MANAGERS[request.param]
    tools = tmp_path_factory.mktemp(request.param)
    run("npm", "install", "--prefix", tools, package)
    return tools / "node_modules/.bin", frozen.split(), node.split()


def with_an_older_package(app):
    write(app, {"old/package.json": {"name": "appduct", "version": "0.1.0"}, OLD: ""})
    with tarfile.open(app / OLD, "w:gz") as packed:
        packed.add(app / "old", "package")
    return {"appduct": f"file:./{OLD}"}


@pytest.mark.parametrize("members", [["."], ["apps/new", "apps/old"]], ids=["alone", "in a workspace"])
def test_a_teammate_gets_the_same_package(place, manager, members, monkeypatch):  # noqa: F811
    programs, frozen, node = manager
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
    # Yarn has a name of its own for npm's registry. Each of its lines refuses the other's setting.
    setting = "YARN_NPM_REGISTRY_SERVER" if "--immutable" in frozen else "YARN_REGISTRY"
    monkeypatch.setenv(setting, run("npm", "config", "get", "registry").strip())
    root, clone = place / "my shop", place / "clone"
    write(root, {".gitignore": "node_modules\n.yarn\n.pnp.*\n*.tgz\n.appduct\n"})
    run("git", "init", "-q", cwd=root)
    if members != ["."]:
        write(root, {"package.json": {"name": "all", "private": True, "workspaces": ["apps/*"]}})
        write(root, {"pnpm-workspace.yaml": "packages:\n  - apps/*\n"} if frozen[0] == "pnpm" else {})
    for app in (root / member for member in members):
        packages = {"is-number": "7.0.0"} | (with_an_older_package(app) if app.name == "old" else {})
        manifest = {"name": app.name.replace(" ", "-"), "version": "1.0.0", "type": "module"}
        manifest["devDependencies"] = packages
        write(app, {"package.json": manifest, "vite.config.mjs": "export default {}\n", "check.mjs": CHECK})
    run(frozen[0], "install", cwd=root)

    for app in (root / member for member in members):
        run("appduct", "init", "--yes", cwd=app, env=os.environ | {"CI": "true", "NODE_ENV": "production"})
        assert appduct("init", "--json", cwd=app).data["changes"] == [] and not (app / OLD).exists()
    assert all("appduct" in run(*node, "check.mjs", cwd=root / member) for member in members)

    commit_all(root)
    run("git", "clone", "-q", root, clone)
    root.rename(place / "gone")
    for name in CACHES:
        monkeypatch.setenv(name, str(place / name))
    run(*frozen, cwd=clone)
    assert all("appduct" in run(*node, "check.mjs", cwd=clone / member) for member in members)
    assert run("git", "status", "--porcelain", cwd=clone) == ""
    run(frozen[0], "add", "is-string@1.0.4", cwd=clone / members[0])
