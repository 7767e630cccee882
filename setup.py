"""Puts the JavaScript package's sources in the Python package. All else is in setup.cfg."""

import runpy
import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

SOURCES = runpy.run_path("appduct/javascript/sources.py")
NAMES = SOURCES["source_names"](Path())


class BuildWithJavaScriptSources(build_py):
    def get_source_files(self) -> list[str]:
        """What goes in a source archive."""
        return [*super().get_source_files(), *NAMES]

    def run(self) -> None:
        super().run()
        if self.editable_mode:
            return
        carried = Path(self.build_lib, SOURCES["CARRIED"])
        # An earlier build in this checkout may have left a file that has since been deleted.
        shutil.rmtree(carried, ignore_errors=True)
        for name in NAMES:
            (carried / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(name, carried / name)


setup(cmdclass={"build_py": BuildWithJavaScriptSources})
