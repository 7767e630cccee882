import os
import subprocess
import sys
from contextlib import contextmanager

from tests.support.daemon import PATIENCE_SECONDS

CAN_MAKE_ONE = sys.platform == "linux" and os.geteuid() == 0


def _ip(command):
    subprocess.run(["ip", *command.split()], check=True, timeout=PATIENCE_SECONDS)


@contextmanager
def network_namespace(network):
    """One that a cable of its own joins to this machine, in a `network` such as "198.19".

    Gives the address of this end, that of the other, and the words that run a command there.
    """
    name = f"appduct{os.getpid()}"
    here, there = (f"{network}.{os.getpid() % 256}.{host}" for host in (1, 2))
    _ip(f"netns add {name}")
    try:
        _ip(f"link add {name} type veth peer name eth0 netns {name}")
        _ip(f"address add {here}/30 dev {name}")
        _ip(f"link set {name} up")
        _ip(f"-n {name} address add {there}/30 dev eth0")
        _ip(f"-n {name} link set eth0 up")
        _ip(f"-n {name} link set lo up")
        try:
            yield here, there, ["ip", "netns", "exec", name]
        finally:
            # The kernel frees a namespace's cable only later, and the next test takes the same name.
            _ip(f"link delete {name}")
    finally:
        _ip(f"netns delete {name}")
