"""Windows. `posix` says what each of these names is for."""

import sys

assert sys.platform == "win32"

from appduct.system.windows.control import *
from appduct.system.windows.files import *
from appduct.system.windows.processes import *
from appduct.system.windows.terminal import prepare_output as prepare_output
