"""The target that `appduct_connect` uses when it is given none."""

from functools import partial

import pytest

from tests.pairing.checks import failure, pending_links


@pytest.fixture
def connect(daemon, link):
    return partial(link, target="auto", surface="mcp")


def reason_for_a_qr_code(daemon, pairing):
    assert (pairing.target, pairing.endpoint.address, pending_links(daemon)) == (None, "192.0.2.7", 1)
    return pairing.note


def test_the_only_simulator_is_used_even_with_an_app_id(connect, xcrun):
    pairing = connect(app_id="com.example.shop")
    assert (pairing.target, pairing.note) == ("ios-sim", None)
    assert xcrun.actions == [["simctl", "openurl", "SIM-1", pairing.link]]


def test_the_only_android_device_is_used_though_xcrun_is_broken(connect, adb, xcrun):
    xcrun.plan(broken='unable to find utility "simctl"')
    pairing = connect(app_id="com.example.shop")
    assert (pairing.target, adb.link) == ("android", pairing.link)


def test_an_iphone_is_never_chosen(daemon, connect, xcrun):
    xcrun.plan(simulators={})
    assert "no usable booted simulator" in reason_for_a_qr_code(daemon, connect(app_id="com.example.shop"))
    assert {call["words"][0] for call in xcrun.calls} == {"simctl"}


def test_with_no_tools_at_all(daemon, connect):
    assert "no usable" in reason_for_a_qr_code(daemon, connect())


def test_two_devices_are_not_guessed_between(daemon, connect, adb, xcrun, monkeypatch):
    assert "SIM-1 (iPhone 16); emulator-5554" in reason_for_a_qr_code(daemon, connect(app_id="a.b"))
    assert (adb.seen, xcrun.actions) == ([], [])
    assert connect(device="iPhone 16").target == "ios-sim"
    assert connect(device="emulator-5554", app_id="a.b").target == "android"
    assert '"other"' in failure("delivery_error", connect, device="other")
    monkeypatch.setenv("ANDROID_SERIAL", "elsewhere")
    assert connect().target == "ios-sim"


def test_an_android_device_without_an_app_id(daemon, connect, adb):
    assert "`appId`: needed for android" in reason_for_a_qr_code(daemon, connect())


def test_a_failed_delivery_gives_a_new_link_for_the_lan(daemon, connect, xcrun):
    xcrun.plan(refusal="no such app")
    pairing = connect()
    assert "no such app" in reason_for_a_qr_code(daemon, pairing)
    assert pairing.link != xcrun.actions[0][-1]


def test_a_url_means_a_page(connect, xcrun):
    assert connect(url="http://localhost:5173/").link.startswith("http://localhost:5173/#appduct=")
    assert xcrun.calls == []
