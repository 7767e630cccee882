"""What a command that lasts needs: to hear that it should end, and its streams on an event loop."""

import signal
import sys

if sys.platform == "win32":
    from appduct.system.windows.foreground import *
else:
    from appduct.system.posix.foreground import *


def end_as_on_ctrl_c() -> None:
    """Being told to end, or losing the terminal, now raises KeyboardInterrupt. `nohup` keeps its meaning."""
    for each in signal.SIGTERM, HANG_UP:
        if signal.getsignal(each) is signal.SIG_DFL:
            signal.signal(each, signal.default_int_handler)
