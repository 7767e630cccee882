"""`appduct relay` as a process, and as an HTTP server."""

import http.client
import json
import os
import signal
import socket
import subprocess
from contextlib import closing

import pytest

from tests.relay.running import relay_in
from tests.support.daemon import BIN, eventually


def get(relay, path, **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", relay.port)) as caller:
        caller.request("GET", path, headers=headers)
        response = caller.getresponse()
        return response.status, response.read().decode()


def is_listening(port):
    with socket.socket() as caller:
        return caller.connect_ex(("127.0.0.1", port)) == 0


def fail(project, *words):
    done = subprocess.run(
        [BIN / "appduct", "relay", "--json", *words], cwd=project, capture_output=True, timeout=60
    )
    return done.returncode, json.loads(done.stdout)["error"]["message"]


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGINT), (os.kill, signal.SIGTERM)]
)
def test_it_stops_quietly_and_leaves_no_process(project, send, number):
    # A shell's background job ignores SIGINT, and so would its children.
    with relay_in(project, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as relay:
        assert relay.tag == f'<script src="http://127.0.0.1:{relay.port}/appduct.js" crossorigin></script>'
        relay.tells("Ctrl-C stops it")
        send(relay.process.pid, number)
        assert relay.process.wait() == 0
        with pytest.raises(ProcessLookupError):
            os.killpg(relay.process.pid, 0)
        assert "Ctrl-C stops it" in relay.lines[-1]


def test_node_does_not_outlive_a_kill(project):
    with relay_in(project) as relay:
        relay.process.kill()
        eventually(lambda: not is_listening(relay.port))


def test_a_port_that_is_taken_and_bad_flags_are_named(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, message = fail(project, "--port", str(port))
    assert status == 70 and f"port {port} of 127.0.0.1: it is taken" in message
    assert "is not an IP address" in fail(project, "--host", 'a"b')[1]
    assert "is not a host name alone" in fail(project, "--allow-host", "http://shop.test:80")[1]


def test_it_serves_no_other_file_and_answers_to_no_other_name(project):
    with relay_in(project) as relay:
        for path in "/server.py", "/../server.py", "/static/cart.js", "/standalone.js", "/", "/%":
            assert get(relay, path) == (404, "")
        assert get(relay, "/appduct.tools.js", Host=f"other.test:{relay.port}") == (403, "")
        for origin in "null", "http://localhost.other.test", "http://203.0.113.9", "http://10.0.2.2:8000":
            assert get(relay, "/appduct.tools.js", Origin=origin) == (403, "")
        for origin in "https://shop.localhost", "http://[::1]:8000", "http://0.0.0.0:8000":
            assert get(relay, "/appduct.tools.js", Origin=origin)[0] == 200


def test_only_the_imports_of_the_file_for_tools_are_changed(project):
    tools = project / "appduct.tools.js"
    source = "\ufeff// from 'appduct'\r\nimport * as é from %s;\r\nconst a = '😀 appduct', b = import(%s)"
    with relay_in(project) as relay:
        tools.write_bytes((source % ("'appduct'", "'/a.js'")).encode())
        served = source % ('"/page.development.mjs"', '"http://localhost:8000/a.js"')
        assert get(relay, "/appduct.tools.js", Origin="http://localhost:8000") == (200, served)

        tools.write_text("import { broken")
        assert get(relay, "/appduct.tools.js") == (200, "import { broken")

        tools.write_text('import { cart } from "./cart";')
        assert '"toolsFiles":[]' in get(relay, "/appduct.js")[1]
        relay.tells("appduct.tools.js needs a bundler")


def test_switched_off_it_serves_an_empty_script(project):
    with relay_in(project, env=os.environ | {"APPDUCT": "off"}) as relay:
        assert get(relay, "/appduct.js") == (200, "")
        relay.tells("APPDUCT=off")
