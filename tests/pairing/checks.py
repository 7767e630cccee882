import json

import pytest

from appduct.protocol.errors import AppductError
from appduct.protocol.link import base64url, parse_link
from tests.support.raw_app import RawApp


def failure(error_type, function, *args, **kwargs):
    """The message of the error that the call must raise."""
    with pytest.raises(AppductError) as raised:
        function(*args, **kwargs)
    assert raised.value.type == error_type, raised.value
    return raised.value.message


def pending_links(daemon):
    return daemon.call("daemon.status")["pendingLinks"]


def write(root, files):
    """Text is saved as UTF-8, and a dict as JSON."""
    for name, content in files.items():
        content = json.dumps(content) if isinstance(content, dict) else content
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)


class LinkedApp(RawApp):
    """An app that has been handed a link. It connects on loopback, whatever the link's address."""

    def __init__(self, text):
        link, pin = parse_link(text)
        self.id, self.is_web, self.link = link.session_id, pin is None, {"endpoint": {"port": link.port}}
        self._token, self._sockets = base64url(link.token), []

    def __enter__(self):
        self.open().send("session_claim", protocol_version=2, token=self._token, device_model="Pixel 8")
        self.ack = self.receive()
        return self.declare()

    def __exit__(self, *exception):
        self.close()
