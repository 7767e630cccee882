"""Stands in for a browser: it starts a child, notes both, and connects if the URL's path is /app."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from appduct.app import App

url = sys.argv[-1]
if "/crash" in url:
    sys.exit("no display")
child = subprocess.Popen([sys.executable, "-IS", "-c", "import time; time.sleep(60)"])
noted = {"pids": [os.getpid(), child.pid], "profile": os.environ.get("TMPDIR"), "url": url}
Path(os.environ["BROWSER_NOTES"]).write_text(json.dumps(noted))
if "/app" in url:
    App("page").connect(url)
time.sleep(60)
