"""iOS simulators and iPhones, through Xcode's xcrun."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from appduct.pairing.devices import Device, output_of, run
from appduct.pairing.errors import undelivered
from appduct.system.programs import find_program


def find_xcrun() -> str | None:
    return find_program("xcrun")


def list_simulators() -> list[Device]:
    label = "xcrun simctl list"
    listing = output_of(label, _xcrun(), "simctl", "list", "devices", "booted", "--json")
    with _reading(label):
        return [
            Device("ios-sim", simulator["udid"], simulator["name"])
            for runtime, simulators in json.loads(listing)["devices"].items()
            # A watch boots along with the phone that it is paired to.
            if "watchOS" not in runtime
            for simulator in simulators
            if simulator["state"] == "Booted"
        ]


def list_phones() -> list[Device]:
    label = "xcrun devicectl list"
    with tempfile.TemporaryDirectory(prefix="appduct-") as scratch:
        # devicectl writes JSON only to a file.
        listing = Path(scratch, "devices.json")
        output_of(label, _xcrun(), "devicectl", "list", "devices", "--json-output", str(listing))
        with _reading(label):
            return list(filter(None, map(_phone, json.loads(listing.read_bytes())["result"]["devices"])))


def open_on_simulator(device: Device, link: str) -> None:
    outcome = run("xcrun simctl openurl", _xcrun(), "simctl", "openurl", device.id, link)
    if outcome.status:
        raise undelivered(
            f"The simulator {device} did not open the link. Is it booted, with an app that has the scheme "
            f"{link.partition(':')[0]}? xcrun said: {outcome.complaint}"
        )


def open_on_phone(device: Device, link: str, app_id: str, relaunch: bool) -> None:
    launch = ["devicectl", "device", "process", "launch", "--device", device.id]
    launch += ["--terminate-existing"] if relaunch else []
    outcome = run("xcrun devicectl device process launch", _xcrun(), *launch, "--payload-url", link, app_id)
    if outcome.status:
        raise undelivered(
            f"{device} did not launch {app_id}. Is it unlocked, with that app installed? "
            f"xcrun said: {outcome.complaint}"
        )


def _phone(entry: dict[str, Any]) -> Device | None:
    # Xcode 27 has `properties` in place of the three others.
    properties = entry.get("properties", {})
    hardware = properties.get("hardware") or entry.get("hardwareProperties", {})
    connection = properties.get("connection") or entry.get("connectionProperties", {})
    state = properties.get("state") or entry.get("deviceProperties", {})
    if hardware.get("platform", "iOS") != "iOS" or hardware.get("reality") == "simulated":
        return None
    # A "disconnected" tunnel is no obstacle: devicectl opens one when it needs it.
    obstacle = (
        "unavailable" if connection.get("state", connection.get("tunnelState")) == "unavailable" else ""
    )
    if connection.get("pairingState", "paired") != "paired":
        obstacle = "not paired"
    return Device("ios-device", hardware.get("udid") or entry["identifier"], state.get("name", ""), obstacle)


@contextmanager
def _reading(label: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        raise undelivered(f"`{label}` did not give the list of devices as JSON.") from None


def _xcrun() -> str:
    xcrun = find_xcrun()
    if xcrun is None:
        raise undelivered("xcrun is not on PATH. Opening a link on iOS needs a Mac with Xcode.")
    return xcrun
