"""Serves a copy of the cart, which has two planted bugs, in React, Vue and Svelte."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support.daemon import eventually
from tests.support.environments import ROOT

HERE = Path(__file__).parent


@contextmanager
def served_cart(directory, **env):
    """Gives the URL. The sources are in `directory`/cart."""
    root = shutil.copytree(HERE / "cart", directory / "cart")
    shutil.copy(HERE / "package.json", root)
    (directory / "node_modules").symlink_to(HERE / "node_modules")
    shutil.copytree(ROOT / "build/js", root / "node_modules/appduct/build/js")
    shutil.copy(ROOT / "package.json", root / "node_modules/appduct")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def is_serving():
        assert vite.poll() is None
        with socket.socket() as caller:
            return caller.connect_ex(("127.0.0.1", port)) == 0

    command = [HERE / "node_modules/.bin/vite", "--strictPort", "--port", str(port)]
    with subprocess.Popen(command, cwd=root, env=os.environ | env, stdin=subprocess.PIPE) as vite:
        try:
            eventually(is_serving)
            yield f"http://127.0.0.1:{port}"
        finally:
            vite.terminate()
