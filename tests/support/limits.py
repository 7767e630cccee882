"""Limits that a test sets on a process, where the system has them."""

import sys

import pytest

if sys.platform != "win32":
    import resource as resource
else:
    resource = None

needs_prlimit = pytest.mark.skipif(sys.platform != "linux", reason="makes another process's writes fail")
