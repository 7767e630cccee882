"""Tk and Twisted each print an exception and go on. Both are imported after `observe`."""

import guest

# isort: split
import tkinter

from twisted.logger import Logger

CASE = {
    "steps": ["done"],
    "logs": ["ZeroDivisionError: division by zero (in a Tk callback)", "No price for A1: KeyError: 'A1'"],
    "is_slow": True,
}

print(type(tkinter.__loader__).__name__, type(tkinter.__spec__.loader).__name__)
root = tkinter.Tcl()
root.after_idle(lambda: 1 / 0)
root.update()

try:
    {}["A1"]
except KeyError:
    Logger("shop").failure("No price for {sku}", sku="A1")
guest.step("done")
