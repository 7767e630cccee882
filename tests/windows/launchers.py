"""Makes `appduct.exe` and the others as pip does on Windows. The packages were unpacked from Linux."""

import sysconfig
from importlib.metadata import entry_points

from distlib.scripts import ScriptMaker

maker = ScriptMaker(None, sysconfig.get_path("scripts"))
maker.clobber, maker.variants = True, {""}
maker.make_multiple(f"{each.name} = {each.value}" for each in entry_points(group="console_scripts"))
