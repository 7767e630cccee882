"""The numbers that both ends of a connection rely on."""

PROTOCOL_VERSION = 2

MAX_FRAME_BYTES = 256 * 1024
MAX_REQUEST_BYTES = 1024 * 1024
MAX_UNSENT_BYTES = 8 * 1024 * 1024

# String lengths, in UTF-16 units.
MAX_ID_LENGTH = 128
MAX_DEVICE_LENGTH = 256
MAX_FILTER_LENGTH = 256
MAX_TEXT_LENGTH = 4096
MAX_URL_LENGTH = 2048
# Of a log's stack frame, and of the start of a response.
MAX_EXCERPT_LENGTH = 512

MAX_STACK_FRAMES = 16
# Of logs, or of the timeline.
MAX_PAGE_BYTES = 1024 * 1024

MAX_REGISTRY_ENTRIES = 10_000
MAX_REGISTRY_BYTES = 16 * 1024 * 1024
MAX_CALLS_IN_FLIGHT = 1024

MAX_EVENT_NUMBER = 2**48

MAX_CLAIM_ATTEMPTS = 5
MAX_UNCLAIMED_SOCKETS = 1024
PRE_CLAIM_SECONDS = 10
MAX_LINK_TTL_SECONDS = 365 * 24 * 3600

MIN_CALL_TIMEOUT_MS = 1_000
DEFAULT_CALL_TIMEOUT_MS = 10_000
MAX_CALL_TIMEOUT_MS = 600_000
DEFAULT_WAIT_TIMEOUT_MS = 30_000
MAX_WAIT_TIMEOUT_MS = 1_500_000


def call_timeout_ms(asked: int | None) -> int:
    """A call's deadline, given the caller's or the tool's own figure."""
    return min(max(asked, MIN_CALL_TIMEOUT_MS), MAX_CALL_TIMEOUT_MS) if asked else DEFAULT_CALL_TIMEOUT_MS


def wait_timeout_ms(asked: int | None) -> int:
    return min(asked or DEFAULT_WAIT_TIMEOUT_MS, MAX_WAIT_TIMEOUT_MS)
