"""Vite's dev server, with our plugin as it was last built."""

import json
import shutil
import socket
import subprocess
from contextlib import contextmanager

from tests.servers.running import free_port
from tests.support.daemon import eventually
from tests.support.environments import ROOT

CONFIG = 'import appduct from "appduct/vite";\nexport default {{ plugins: [appduct()], server: {} }};\n'


def install_appduct(root):
    shutil.copytree(ROOT / "build/js", root / "node_modules/appduct/build/js")
    shutil.copy(ROOT / "package.json", root / "node_modules/appduct")


@contextmanager
def vite(root, **settings):
    """Serves the directory, and gives its origin."""
    install_appduct(root)
    port = free_port()
    (root / "vite.config.mjs").write_text(
        CONFIG.format(json.dumps({"host": "127.0.0.1", "port": port, **settings}))
    )

    def is_serving():
        assert server.poll() is None
        with socket.socket() as caller:
            return caller.connect_ex(("127.0.0.1", port)) == 0

    command = [ROOT / "sdk/js/node_modules/.bin/vite", "--strictPort"]
    with subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE) as server:
        try:
            eventually(is_serving)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()
