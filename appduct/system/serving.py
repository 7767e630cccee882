"""What a program that listens needs of the system: its sockets, its signals and its limits."""

import sys

if sys.platform == "win32":
    from appduct.system.windows.serving import *
else:
    from appduct.system.posix.serving import *
