"""Android devices and emulators, through adb."""

import os
import re
import shlex

from appduct.pairing.devices import Device, Outcome, output_of, run
from appduct.pairing.errors import undelivered
from appduct.protocol.text import printable
from appduct.system.programs import ANDROID_HOMES, find_program

# These three are AdbReceiver.kt's. With no receiver, a broadcast's result is 0.
_RECEIVER = "appduct.android.AdbReceiver"
_TAKEN, _REFUSED = "1", "2"
# FLAG_RECEIVER_FOREGROUND, since the other queue is slow after a boot, and FLAG_INCLUDE_STOPPED_PACKAGES,
# for an app that has just been installed.
_BROADCAST_FLAGS = "0x10000020"


def find_adb() -> str | None:
    named = filter(None, map(os.environ.get, ("ANDROID_HOME", "ANDROID_SDK_ROOT")))
    homes = *named, *map(os.path.expanduser, ANDROID_HOMES)
    tools = [os.path.join(home, "platform-tools") for home in homes]
    return find_program("adb") or find_program("adb", tools)


def list_devices() -> list[Device]:
    # Not `-l`: only the short form puts a tab after the serial, which may hold spaces.
    lines = output_of("adb devices", _adb(), "devices").splitlines()
    rows = (line.split("\t", 1) for line in lines if "\t" in line)
    return [Device("android", serial, obstacle="" if state == "device" else state) for serial, state in rows]


def reverse(device: Device, port: int) -> None:
    output_of("adb reverse", _adb(), "-s", device.id, "reverse", f"tcp:{port}", f"tcp:{port}")


def hand_over(device: Device, link: str, app_id: str) -> bool:
    """Gives the link to the Android library's receiver, which asks nobody. False if the app has none."""
    receiver = "--user", "current", "-f", _BROADCAST_FLAGS, "-n", f"{app_id}/{_RECEIVER}"
    outcome = _am(device, "broadcast", *receiver, "--es", "link", link)
    answer = re.search(r'^Broadcast completed: result=(\d+)(?:, data="(.*)")?', outcome.stdout, re.M)
    code, data = answer.groups("") if answer else ("", "")
    if code == _REFUSED:
        raise undelivered(f"{app_id} on {device} refused the link: {printable(data)}")
    if code == _TAKEN and data:
        # A receiver may not start an activity, so it names the one that a tap on the app's icon would.
        launcher = "-a", "android.intent.action.MAIN", "-c", "android.intent.category.LAUNCHER"
        _start(device, *launcher, "-n", data, failure=f"did not bring {app_id} to the front.")
    return code == _TAKEN


def view(device: Device, link: str, app_id: str) -> None:
    failure = (
        f"did not open the link. Is {app_id} installed, with a VIEW filter for the scheme "
        f"{link.partition(':')[0]} that names no host?"
    )
    _start(device, "-a", "android.intent.action.VIEW", "-d", link, "-p", app_id, failure=failure)


def _start(device: Device, *intent: str, failure: str) -> None:
    outcome = _am(device, "start", *intent)
    # `am` exits 0 even when nothing was started.
    if outcome.status or re.search(
        r"^(Error\b|[\w. ]*[Ee]xception\b)", f"{outcome.stdout}\n{outcome.stderr}", re.M
    ):
        raise undelivered(f"{device} {failure} adb said: {outcome.complaint}")


def _am(device: Device, command: str, *arguments: str) -> Outcome:
    # adb joins its words and hands them to the device's shell, where a bare `&` ends the command.
    line = shlex.join(("am", command, *arguments))
    return run(f"adb shell am {command}", _adb(), "-s", device.id, "shell", line)


def _adb() -> str:
    adb = find_adb()
    if adb is None:
        raise undelivered(
            f"adb is not on PATH, nor under ANDROID_HOME, {' or '.join(ANDROID_HOMES)}. "
            "Install Android's platform tools."
        )
    return adb
