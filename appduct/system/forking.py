"""What the SDK needs in a program that forks, or that SIGPIPE would end."""

import sys

if sys.platform == "win32":
    from appduct.system.windows.forking import *
else:
    from appduct.system.posix.forking import *
