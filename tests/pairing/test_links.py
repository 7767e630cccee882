import time

import pytest
import segno

from appduct.control.channel import run_blocking
from appduct.pairing.links import create_link, wait_for_app
from appduct.protocol.link import parse_link
from tests.pairing.checks import LinkedApp, failure

PAGE = "http://localhost:5173/"


def test_a_link_that_is_only_made(daemon, link):
    pairing = link(alias="till", ttl_seconds=5000)
    status = daemon.call("daemon.status")
    decoded, pin = parse_link(pairing.link)
    assert pairing.link.startswith("shop:///?appduct=") and pairing.note is None
    assert pairing.data() == {
        "sessionId": decoded.session_id,
        "deepLink": pairing.link,
        "endpoint": {"family": 4, "address": "192.0.2.7", "port": status["wssPort"]},
        "expiresAt": pytest.approx(time.time() + 5000, abs=600),
        "pin": pin,
    }
    assert [pin] == status["pinnedKeys"]
    with LinkedApp(pairing.link) as app:
        assert app.ack["alias"] == "till"


def test_a_link_that_no_phone_could_use_says_so(start_daemon, link):
    start_daemon()
    assert "`advertisedIp`" in link().note
    assert (
        link(transport="web").note == "The link points at 127.0.0.1, so a phone that scans it cannot connect."
    )


def test_a_page_needs_no_scheme_and_keeps_its_route(daemon, channel):
    data = create_link(channel, target="web", url=f"{PAGE}?a=1#/cart").data()
    page, payload = data["url"].split("&appduct=")
    assert (page, data["script"]) == (f"{PAGE}?a=1#/cart", f'window.__APPDUCT__.connect("{payload}")')
    assert data.keys() == {"sessionId", "url", "script", "expiresAt"}
    with LinkedApp(data["url"]) as app:
        assert app.ack["session_id"] == data["sessionId"]


def test_the_qr_code_draws_the_link_with_its_quiet_zone(daemon, link):
    pairing = link()
    lines = pairing.qr().split("\n")
    drawn = [[cell not in light for cell in line] for line in lines for light in ("█▀", "█▄")]
    expected = [list(map(bool, row)) for row in segno.make_qr(pairing.link, error="L").matrix_iter(border=4)]
    assert drawn[: len(expected)] == expected
    assert len(lines[0]) <= 80


@pytest.mark.parametrize(
    ("arguments", "start"),
    [
        ({"target": "ios"}, '`target`: "ios" is not one of android, ios-sim'),
        ({"target": "android"}, "`app_id`: needed for android"),
        ({"target": "ios-device"}, "`app_id`: needed for ios-device"),
        ({"target": "android", "app_id": "a.b; reboot"}, '`app_id`: "a.b; reboot" is not an app id'),
        ({"target": "android", "app_id": "-n"}, '`app_id`: "-n" is not an app id'),
        ({"target": "android", "app_id": "a.b\n"}, '`app_id`: "a.b\\n" is not an app id'),
        ({"target": "ios-sim", "app_id": "a.b"}, "`app_id`: only for a link that is opened on android or"),
        ({"target": "ios-sim", "device": "--help"}, '`device`: "--help" is not'),
        ({"target": "ios-sim", "device": "a\0"}, '`device`: "a\\u0000" is not'),
        ({"target": "ios-sim", "device": ""}, '`device`: "" is not'),
        ({"target": "ios-sim", "relaunch": True}, "`relaunch`: only for"),
        ({"target": "ios-device", "app_id": "a.b", "transport": "web"}, "`target`: an iPhone cannot"),
        ({"device": "A"}, "`device`: only for"),
        ({"url": PAGE}, "`url`: only for"),
        ({"target": "web"}, "`url`: needed"),
        ({"target": "web", "url": "localhost:5173"}, '`url`: "localhost:5173" is not an http'),
        ({"target": "web", "url": f"{PAGE}\x1b[2J"}, "`url`: "),
        ({"target": "web", "url": PAGE, "transport": "native"}, "`transport`: a page can only"),
        ({"transport": "wss"}, '`transport`: "wss" is neither'),
        ({"scheme": "shop://"}, '`scheme`: "shop://" is not a URL scheme'),
        ({"scheme": ""}, '`scheme`: "" is not a URL scheme'),
        ({"scheme": "HTTPS"}, '`scheme`: "HTTPS" opens a browser'),
        ({"ttl_seconds": 0}, "`ttl_seconds`: must be"),
        ({"ttl_seconds": 1.5}, "`ttl_seconds`: must be"),
        ({"alias": "My Phone"}, '`alias`: "My Phone" is not'),
    ],
)
def test_a_bad_argument_is_refused_before_a_daemon_is_started(link, state_dir, arguments, start):
    assert failure("invalid_request", link, **arguments).startswith(start)
    assert not (state_dir / "daemon.sock").exists()


@pytest.mark.parametrize(
    ("surface", "error_type", "name"),
    [("cli", "usage_error", "--app-id"), ("mcp", "invalid_request", "`appId`")],
)
def test_each_surface_hears_its_own_name_for_an_argument(link, surface, error_type, name):
    assert failure(error_type, link, target="android", surface=surface).startswith(f"{name}: ")


@pytest.mark.parametrize(("target", "is_mentioned"), [("ios-sim", True), ("android", False), (None, False)])
def test_a_timeout_mentions_the_prompt_only_for_a_simulator(daemon, link, channel, target, is_mentioned):
    waiting = wait_for_app(channel, link().session_id, 1, target)
    assert ('"Open in"' in failure("tool_timeout", run_blocking, waiting)) == is_mentioned
