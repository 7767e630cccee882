"""The keys of config.json. An unknown key is an error, so a misspelt policy cannot allow everything."""

import ipaddress
import re
from typing import Annotated

import msgspec
from msgspec import Meta, Struct, field
from msgspec.inspect import LiteralType, type_info

from appduct.core.policy import Policy
from appduct.core.redaction import words_of
from appduct.protocol.contract import Positive, StreamName
from appduct.protocol.jsontext import explain
from appduct.protocol.limits import MAX_LINK_TTL_SECONDS
from appduct.protocol.text import quoted

Port = Annotated[int, Meta(ge=0, le=65535)]
WholeSeconds = Annotated[int, Meta(ge=1, le=MAX_LINK_TTL_SECONDS)]
Seconds = WholeSeconds | Annotated[float, Meta(ge=0.01, le=MAX_LINK_TTL_SECONDS)]
Path = Annotated[str, Meta(pattern=r"^[^\x00]+\Z")]


class Config(Struct, rename="camel", forbid_unknown_fields=True, kw_only=True):
    wss_port: Port = 8443
    wss_host: str | None = None
    web_port: Port | None = None
    web_origins: list[str] = field(default_factory=list)
    advertised_ip: str | None = None
    key_path: Path = "key.pem"
    scheme: Annotated[str, Meta(pattern=r"^[a-zA-Z][a-zA-Z0-9+.-]*\Z")] | None = None
    grace_seconds: Seconds = 600
    link_ttl_seconds: WholeSeconds = 300
    keepalive_interval_seconds: Seconds = 15
    event_buffer_size: Positive = 4096
    event_buffer_max_bytes: Positive = 256 * 1024 * 1024
    log_buffer_size: Positive = 4096
    log_buffer_max_bytes: Positive = 64 * 1024 * 1024
    call_buffer_size: Positive = 1024
    call_buffer_max_bytes: Positive = 16 * 1024 * 1024
    redact_keys: Annotated[list[str], Meta(max_length=256)] = field(default_factory=list)
    policy: Policy = field(default_factory=Policy)
    audit_retention_days: Annotated[int, Meta(ge=1, le=36_500)] = 30
    daemon_log_max_bytes: Positive = 10 * 1024 * 1024
    events_log_max_bytes: Positive = 10 * 1024 * 1024
    auto_spawn: bool = True
    metrics_port: Port | None = None
    socket_path: Path | None = None
    socket_group: Path | Annotated[int, Meta(ge=0, lt=2**32 - 1)] | None = None

    def __post_init__(self) -> None:
        if self.wss_host == "localhost":
            self.wss_host = "127.0.0.1"
        for key, address in ("wssHost", self.wss_host), ("advertisedIp", self.advertised_ip):
            if address is not None:
                parse_address(key, address)
        for key in self.redact_keys:
            if not words_of(key) or len(key) > 64:
                raise ValueError(f"`redactKeys`: {quoted(key)} must be a key's name, of up to 64 characters")
        for origin in self.web_origins:
            if not re.fullmatch(r"null|file://|[a-z][a-z0-9+.-]*://[^/\s*A-Z]+", origin):
                raise ValueError(
                    f"`webOrigins`: {quoted(origin)} is not an origin as browsers send it, "
                    'such as "https://shop.test:8080": lower case, with no path and no wildcard'
                )

    def buffer_limits(self) -> dict[StreamName, tuple[int, int]]:
        """For each stream: the entries that a session retains, and the bytes that all sessions do."""
        return {
            "call": (self.call_buffer_size, self.call_buffer_max_bytes),
            "event": (self.event_buffer_size, self.event_buffer_max_bytes),
            "log": (self.log_buffer_size, self.log_buffer_max_bytes),
        }


def parse_address(key: str, text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    try:
        return ipaddress.ip_address(text)
    except ValueError:
        raise ValueError(f"`{key}`: {quoted(text)} is not an IP address") from None


def parse_config(written: dict[str, object]) -> Config:
    """Raises ValueError, naming the key."""
    try:
        return msgspec.convert(written, Config)
    except msgspec.ValidationError as error:
        raise ValueError(_with_choices(explain(error))) from None


def _with_choices(problem: str) -> str:
    """msgspec does not say which values a key takes."""
    kind: object = type_info(Config)
    for key in problem.partition("`: ")[0].removeprefix("`").split("."):
        kind = next((each.type for each in getattr(kind, "fields", ()) if each.encode_name == key), None)
    if not isinstance(kind, LiteralType):
        return problem
    *others, last = (f'"{value}"' for value in kind.values)
    return f"{problem}. It must be {', '.join(others)} or {last}"
