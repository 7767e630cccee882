"""All that differs between Windows and the other systems. Nothing outside this package asks which it is on.

`posix` and `windows` offer the same names, and mypy holds their users to both. Every command loads what
is here, so what only some programs need is in a module of its own, such as `serving`.
"""

import sys

if sys.platform == "win32":
    from appduct.system.windows import *
else:
    from appduct.system.posix import *
