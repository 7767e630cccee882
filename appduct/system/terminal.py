"""A command's output, and the shell that a person types it in."""

import sys

if sys.platform == "win32":
    from appduct.system.windows.terminal import *
else:
    from appduct.system.posix.terminal import *
