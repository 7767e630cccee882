"""Takes the light package's files from the repository's `appduct/`. All else is in setup.cfg."""

import os
import shutil
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.sdist import sdist

PACKAGES = [
    "appduct",
    "appduct.app*",
    "appduct.client*",
    "appduct.control*",
    "appduct.pairing*",
    "appduct.protocol*",
    "appduct.state*",
    "appduct.system*",
]
# Only a source archive has PKG-INFO, and its own copy of the files.
ROOT = "." if Path("PKG-INFO").exists() else "../.."


class SourceArchiveWithTheFiles(sdist):
    def make_release_tree(self, base_dir: str, files: list[str]) -> None:
        outside = {file for file in files if file.startswith("..")}
        super().make_release_tree(base_dir, [file for file in files if file not in outside])
        for file in outside:
            copy = Path(base_dir, os.path.relpath(file, ROOT))
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)


setup(
    package_dir={"appduct": os.path.normpath(f"{ROOT}/appduct").replace(os.sep, "/")},
    packages=find_packages(ROOT, include=PACKAGES),
    cmdclass={"sdist": SourceArchiveWithTheFiles},
)
