"""Builds the JavaScript package from its sources, with the tools that their lock file pins."""

from collections.abc import Callable
from pathlib import Path

from appduct.javascript.node import find_node, run, run_npm

# Each overrides a setting that a user's own .npmrc may have.
_NPM_CI = (
    "ci",
    "--include=dev",
    "--include=optional",
    "--ignore-scripts",
    "--no-audit",
    "--no-fund",
    "--no-update-notifier",
    "--no-engine-strict",
)


def build(sources: dict[str, bytes], workshop: Path, on_start: Callable[[], object]) -> Path:
    """Returns a new directory in `workshop`, with the archive and `package/`."""
    node = find_node()
    on_start()
    for name, content in sources.items():
        (workshop / name).parent.mkdir(parents=True, exist_ok=True)
        (workshop / name).write_bytes(content)
    run_npm(node, "npm could not fetch the tools that build the JavaScript package", *_NPM_CI, cwd=workshop)

    result = workshop / "result"
    (result / "package").mkdir(parents=True)
    failure = "The JavaScript package could not be built"
    run(failure, node, "sdk/js/scripts/build.mjs", cwd=workshop)
    run(failure, node, "sdk/js/scripts/pack.mjs", result.name, cwd=workshop)
    for name in "package.json", "build":
        (workshop / name).rename(result / "package" / name)
    return result
