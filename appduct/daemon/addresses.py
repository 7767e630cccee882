"""Where the daemon listens, and where it tells apps that it is."""

import ipaddress
import socket
from contextlib import suppress

from appduct.core.config import Config
from appduct.protocol.errors import AppductError
from appduct.system.serving import listen_tcp

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

LOOPBACK = ipaddress.IPv4Address("127.0.0.1")
BACKLOG = 4096
_PRIVATE = [ipaddress.ip_network(network) for network in ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")]


def advertised_address(config: Config) -> Address:
    if config.advertised_ip:
        return ipaddress.ip_address(config.advertised_ip)
    # A listener on one address cannot be reached at another.
    if config.wss_host and not (host := ipaddress.ip_address(config.wss_host)).is_unspecified:
        return host
    routed = default_route_address()
    return routed if any(routed in network for network in _PRIVATE) else LOOPBACK


def default_route_address() -> Address:
    # Connecting a datagram socket sends nothing: it only makes the kernel choose a route.
    with suppress(OSError), socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect(("192.0.2.1", 9))
        return ipaddress.ip_address(probe.getsockname()[0])
    return LOOPBACK


def bind(key: str, host: str, port: int | None, last_port: int = 0) -> socket.socket:
    """A listening socket for the config key `key`. With no fixed port, the last one is used if it is free."""
    if not port and last_port:
        with suppress(OSError):
            return listen(host, last_port)
    try:
        return listen(host, port or 0)
    except OSError as error:
        cause = str(error.strerror).rstrip(".")
        keys = f"`{key}`" + (" or `wssHost`" if key == "wssPort" and host != str(LOOPBACK) else "")
        where = f"port {port or 0} of {host}"
        raise AppductError(
            "connection_error", f"Cannot listen on {where}: {cause}. Change {keys} in config.json."
        ) from None


def listen(host: str, port: int) -> socket.socket:
    listening = listen_tcp(host, port, BACKLOG)
    listening.setblocking(False)
    return listening
