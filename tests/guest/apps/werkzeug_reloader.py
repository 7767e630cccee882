"""A program that becomes Werkzeug's watcher, and ends as its child does."""

import os
import sys

from werkzeug._reloader import run_with_reloader

CASE = {"status": 7, "is_slow": True}

if os.environ.get("WERKZEUG_RUN_MAIN"):
    print("serving")
    sys.exit(7)

import guest  # noqa: E402, F401

run_with_reloader(print, reloader_type="stat")
