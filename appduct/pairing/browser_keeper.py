"""Runs a headless browser until stdin closes, then ends it and removes its profile.

It is a process of its own, since the system closes that pipe however its owner ends, even by `kill -9`.
If the browser ends first, this prints the last that the browser said.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections import deque
from pathlib import Path
from typing import IO

from appduct.system.programs import APART, is_root, kill_with_children

_CHROMIUM_FLAGS = [
    *("--headless", "--window-size=1280,800", "--no-first-run", "--no-default-browser-check"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-pings"),
    *("--disable-breakpad", "--disable-extensions", "--password-store=basic", "--use-mock-keychain"),
]
# No welcome page over the app's, and no reports or updates from a profile that is thrown away.
_FIREFOX_PREFERENCES = {
    "app.normandy.enabled": False,
    "app.update.auto": False,
    "browser.aboutwelcome.enabled": False,
    "browser.preonboarding.enabled": False,
    "browser.shell.checkDefaultBrowser": False,
    "browser.startup.homepage_override.mstone": "ignore",
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "termsofuse.bypassNotification": True,
    "toolkit.telemetry.enabled": False,
}


def browser_flags(browser: str, profile: str) -> list[str]:
    if "firefox" in Path(browser).name.lower():
        lines = (f'user_pref("{name}", {json.dumps(each)});\n' for name, each in _FIREFOX_PREFERENCES.items())
        Path(profile, "user.js").write_text("".join(lines))
        return ["--headless", "--no-remote", "--profile", profile]
    # Chromium does not start as root with its sandbox, and containers mostly run as root.
    return [*_CHROMIUM_FLAGS, f"--user-data-dir={profile}", *(["--no-sandbox"] if is_root() else [])]


def keep(browser: str, url: str, profile: str) -> None:
    is_over, said = threading.Event(), deque[bytes](maxlen=3)
    signal.signal(signal.SIGTERM, lambda *_: is_over.set())
    process = subprocess.Popen(
        [browser, *browser_flags(browser, profile), url],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        # Its temporary files then go with the profile.
        env={**os.environ, **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), profile)},
        **APART,
    )

    def read_to_the_end(stream: IO[bytes]) -> None:
        said.extend(stream)
        is_over.set()

    # Unbuffered, or the thread would hold a lock that Python wants as it exits.
    owner = open(0, "rb", buffering=0)  # noqa: SIM115
    output = threading.Thread(target=read_to_the_end, args=[process.stdout], daemon=True)
    output.start()
    threading.Thread(target=read_to_the_end, args=[owner], daemon=True).start()
    is_over.wait()
    kill_with_children(process)
    process.wait()
    # Its output ends with the last of its processes, and then nothing writes to the profile.
    output.join(5)
    os.write(1, b"".join(said)[-500:])


if __name__ == "__main__":
    made = tempfile.mkdtemp(prefix="appduct-")
    try:
        keep(sys.argv[1], sys.argv[2], made)
    except OSError as error:
        print(error)
    finally:
        shutil.rmtree(made, ignore_errors=True)
