"""Django's templates in Chromium, with the tag that `appduct relay` prints."""

import json
from urllib.parse import urlencode

import pytest

from tests.relay.running import browser_at, page_session, relay_in
from tests.servers.running import serve
from tests.support.daemon import eventually


@pytest.fixture
def django(project):
    with serve("server.py runserver --noreload {port}", project) as server:
        yield server


@pytest.fixture
def relay(project):
    with relay_in(project) as relay:
        (project / "templates/tag.html").write_text(relay.tag)
        yield relay


def seen(django):
    return json.loads(django.ask("GET", "/seen")[1])


def report(django):
    return json.loads(eventually(lambda: seen(django)["reports"])[0])


def aliases(daemon):
    return {each["alias"] for each in daemon.call("sessions.list")}


def test_from_a_first_screen_into_the_server_and_through_restarts(daemon, project, django, relay):
    def call(name, **args):
        return daemon.call("tools.call", selector="shop", name=name, args=args)

    with browser_at(f"http://localhost:{django.port}/cart.html"):
        session = page_session(daemon, "shop")
        assert "button Pay" in str(call("screen")["result"])

        def errors():
            logs = daemon.call("logs.since", selector="shop", cursor=0)["logs"]
            return [each for each in logs if each["name"] == "error.uncaught"]

        (first,) = eventually(errors)
        assert "missingFunction" in first["message"] and first["stack"][0].startswith("cart.html:")

        lines = call("act", steps=[{"click": "Pay"}])["problems"]["lines"]
        assert any("KeyError: 'zip' at checkout" in line and "server.py:" in line for line in lines), lines
        assert any("Checkout failed" in line and "static/cart.js:6" in line for line in lines), lines
        assert "/checkout 500" in str(call("requests")["result"])
        assert call("cart")["result"] == ["paid for"]
        call("mock", url="/checkout", status=200)
        assert "problems" not in call("act", steps=[{"click": "Pay"}])
        assert seen(django)["views"] == ["cart"]

        call("reload")
        assert call("cart")["result"] == []
        relay.process.terminate()
        relay.process.wait()
        with relay_in(project, port=relay.port) as again:
            assert again.tag == relay.tag
            assert call("cart")["result"] == []
            call("act", steps=[{"click": "Next"}])
            assert "heading Thanks" in str(call("screen")["result"])
            assert page_session(daemon, "shop")["sessionId"] == session["sessionId"]
    assert aliases(daemon) == {"shop", "api"}


@pytest.mark.parametrize("is_running", [True, False])
def test_a_page_behaves_the_same_whether_the_relay_runs(django, relay, is_running):
    if not is_running:
        relay.process.terminate()
        relay.process.wait()
    with browser_at(f"http://127.0.0.1:{django.port}/probe.html"):
        assert report(django) == {"rejection": "AbortError", "hasSdk": is_running, "leaked": False}


def test_another_site_gets_nothing(daemon, django, relay):
    with browser_at(f"http://other.test:{django.port}/visitor.html?relay={relay.address}"):
        assert report(django) == {"socket": False, "tag": False, "plainTag": False, "tools": False}
    assert daemon.call("peers.list") == [] and aliases(daemon) <= {"api"}
    relay.tells("A page from other.test was refused")
    relay.tells("no `crossorigin`")


def test_a_page_from_an_allowed_host_waits_and_is_named_by_its_package(daemon, project, django):
    (project / "package.json").write_text('\ufeff{"name": "store"}\r\n')
    with relay_in(project, "--allow-host", "Shop.test", "--host", "127.0.0.2") as relay:
        (project / "templates/tag.html").write_text(relay.tag)
        with browser_at(f"http://shop.test:{django.port}/cart.html"):
            relay.tells("appduct sessions allow 127.0.0.1@shop.test")
            assert aliases(daemon) <= {"api"}
            daemon.call("peers.allow")
            page_session(daemon, "store")


def test_a_policy_that_names_the_relay_is_enough(daemon, django, relay):
    policy = f"default-src 'self'; script-src 'self' http://{relay.address}; connect-src 'self' ws://{relay.address}"
    with browser_at(f"http://localhost:{django.port}/cart.html?{urlencode({'policy': policy})}"):
        page_session(daemon, "shop")
        assert "Pay" in str(daemon.call("tools.call", selector="shop", name="screen", args={})["result"])


def test_the_terminal_names_a_policy_that_blocks_the_socket(django, relay):
    policy = "connect-src 'self'"
    with browser_at(f"http://localhost:{django.port}/thanks.html?{urlencode({'policy': policy})}"):
        relay.tells(f"Add ws://{relay.address} to its connect-src")
