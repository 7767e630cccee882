"""Finding, starting and ending other people's programs, such as browsers and adb."""

import os
import shutil
import sys

if sys.platform == "win32":
    from appduct.system.windows.programs import *
else:
    from appduct.system.posix.programs import *


def find_program(name: str, directories: list[str] | None = None) -> str | None:
    """On PATH by default. On Windows, `shutil.which` would first take a file in the current directory."""
    if os.path.dirname(name):
        return shutil.which(name)
    places = filter(None, os.get_exec_path() if directories is None else directories)
    candidates = (os.path.join(place, file) for place in places for file in file_names_of(name))
    return next(filter(None, map(shutil.which, candidates)), None)
