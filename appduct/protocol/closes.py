"""Why the daemon closes an app's socket."""

from enum import Enum

# What a mobile app closes with when it leaves the foreground.
BACKGROUNDED = (1001, "app_backgrounded")
# What an app closes with when it exits, and when it gives a socket up in order to retry.
APP_CLOSED = (1000, "app_closed")
RETRYING_CODE = 4000

# SDKs give up for good on these codes, so they are never used for what a retry could cure.
FINAL_CODES = frozenset({1000, 1008})


class Close(Enum):
    REVOKED = 1000, "revoked"
    SESSION_REPLACED = 1000, "session_replaced"
    DAEMON_SHUTDOWN = 1001, "daemon_shutdown"
    BINARY_FRAME = 1003, "binary_frame_not_supported"
    INVALID_UTF8 = 1007, "invalid_utf8"
    PRE_CLAIM_TIMEOUT = 1008, "pre_claim_timeout"
    INVALID_JSON = 1008, "invalid_json"
    EXPECTED_CLAIM_OR_RESUME = 1008, "expected_claim_or_resume"
    UNKNOWN_SESSION = 1008, "unknown_session"
    ALREADY_CLAIMED = 1008, "already_claimed"
    LINK_EXPIRED = 1008, "link_expired"
    WRONG_TRANSPORT = 1008, "wrong_transport"
    INVALID_TOKEN = 1008, "invalid_token"
    CLAIM_ATTEMPTS_EXCEEDED = 1008, "claim_attempts_exceeded"
    INVALID_RESUME_TOKEN = 1008, "invalid_resume_token"
    UNKNOWN_MESSAGE_TYPE = 1008, "unknown_message_type"
    SESSION_MISMATCH = 1008, "session_mismatch"
    INVALID_REGISTRY = 1008, "invalid_registry"
    INVALID_MESSAGE = 1008, "invalid_message"
    MESSAGE_TOO_BIG = 1009, "message_too_big"
    RUN_ENDED = 1012, "run_ended"
    TOO_MANY_UNCLAIMED = 1013, "too_many_unclaimed"
    TOO_MANY_APPS = 1013, "too_many_apps"

    def __init__(self, code: int, reason: str) -> None:
        self.code = code
        self.reason = reason


class Refusal(Exception):
    """A message that ends its socket. `cause` is for the daemon's log."""

    def __init__(self, close: Close, cause: str = "") -> None:
        super().__init__(close.reason, cause)
        self.close = close
        self.cause = cause
