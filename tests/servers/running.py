"""Runs the apps of `apps/` under real servers, from a copy that a test may edit."""

import http.client
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from tests.support.daemon import PATIENCE_SECONDS, eventually

APPS = Path(__file__).parent / "apps"
_GUNICORN = "-m gunicorn --bind 127.0.0.1:{port} "
_UVICORN = "-m uvicorn --port {port} "
RELOADING = {
    "django-runserver": "django_app.py runserver {port}",
    "flask-run": "-m flask --app flask_app:site run --debug --port {port}",
    "flask-script": "flask_app.py",
    "flask-gunicorn-reload": _GUNICORN + "--reload flask_app:site",
    "fastapi-uvicorn-reload": _UVICORN + "--reload fastapi_app:api",
    "fastapi-script": "fastapi_app.py",
}
SERVERS = RELOADING | {
    "django-gunicorn": _GUNICORN + "--env QUIET=1 --threads 2 django_app:wsgi",
    "django-uvicorn": _UVICORN + "django_app:asgi",
    "flask-gunicorn-preload": _GUNICORN + "--preload --workers 2 flask_app:site",
    "fastapi-uvicorn": _UVICORN + "fastapi_app:api",
    "fastapi-gunicorn": _GUNICORN + "-k uvicorn.workers.UvicornWorker fastapi_app:api",
}
PLANTED_LINE = (APPS / "shop.py").read_text().splitlines().index('    return order["zip"]') + 1


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    def __init__(self, process, port):
        self.process, self.port = process, port

    def ask(self, method, url):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)) as caller:
            caller.request(method, url)
            response = caller.getresponse()
            return response.status, response.read()

    def pid(self):
        """That of the process which serves, or None while none does."""
        assert self.process.poll() is None
        with suppress(OSError):
            return int(self.ask("GET", "/pid")[1])
        return None


@contextmanager
def in_its_own_group(command, **options):
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def serve(command, root, **env):
    shutil.copytree(APPS, root, dirs_exist_ok=True)
    port = free_port()
    env = os.environ | env | {"PORT": str(port), "PYTHONDONTWRITEBYTECODE": "1", "HOME": str(root)}
    with in_its_own_group([sys.executable, *command.format(port=port).split()], cwd=root, env=env) as process:
        server = Server(process, port)
        eventually(server.pid, 3 * PATIENCE_SECONDS)
        yield server
