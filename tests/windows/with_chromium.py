"""`python -m tests.windows.with_chromium COMMAND...` runs on Linux, and lends the command a Chromium.

The command opens a page with a PUT to `$CHROMIUM_URL/json/new?URL`.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from appduct.pairing.browser_keeper import browser_flags
from appduct.system.programs import APART, kill_with_children
from tests.support.daemon import eventually

with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
    command = ["chromium", *browser_flags("chromium", profile), "--disable-gpu", "--remote-debugging-port=0"]
    browser = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **APART)
    try:
        announced = Path(profile, "DevToolsActivePort")
        port = eventually(lambda: announced.exists() and announced.read_text(), 120).split()[0]
        code = subprocess.call(sys.argv[1:], env=os.environ | {"CHROMIUM_URL": f"http://127.0.0.1:{port}"})
    finally:
        kill_with_children(browser)
        browser.wait()
sys.exit(code)
