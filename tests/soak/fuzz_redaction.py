"""The redactor never raises, lets no planted secret through, and takes linear time."""

import json
import time
import timeit
from contextlib import suppress

import msgspec

from appduct.protocol import frames
from appduct.protocol.closes import Refusal
from tests.core.test_redaction import EXAMPLES, ORDINARY, REDACTOR

# It is taken out of the input, so any that is left has leaked.
TRACE = "Q"
PLANTED = [
    'password="QQ QQ"',
    '{"api_key": "QQQQ"}',
    "/pay?token=QQQQ&page=2",
    "Authorization: Bearer QQQQ",
    "https://ada:QQQQ@shop.test/",
    "ghp_QQQQQQQQQQ",
    "STRIPE_KEY=QQQQ",
]
GROWTH = 8
# Quadratic time would grow 64 times.
MOST_TIME_GROWTH = 28


def check(data):
    text = data.decode(errors="replace").replace(TRACE, "")
    for secret in PLANTED:
        assert TRACE not in REDACTOR.text(f"{text}\n{secret} {text}"), secret
    with suppress(Refusal):
        answer = b'{"type":"tool_result","session_id":"s","id":"c","result":[%b,{"token":"Q"}]}'
        result = frames.decode_session_frame(answer % text.encode(), "s").result
        redacted = bytes(msgspec.json.decode(REDACTOR.json(result), type=msgspec.Raw))
        assert TRACE.encode() not in redacted.rpartition(b'"token"')[2]


def check_growth(data):
    """The input's end is repeated. Only a growth that shows at all three sizes counts."""
    text = data.decode(errors="replace")[:200] or " "
    unit = text[-1 - len(data) % 24 :]

    def seconds(size):
        long = text + unit * (size // len(unit))
        return timeit.timeit(lambda: REDACTOR.text(long), timer=time.thread_time, number=1)

    growths = (seconds(size * GROWTH) / seconds(size) for size in (1000, 8000, 32_000))
    assert not all(growth > MOST_TIME_GROWTH for growth in growths), f"{unit!r} after {text!r}"


def seeds():
    lines = [line.replace("«", "").replace("»", "") for line in EXAMPLES + ORDINARY]
    nested = [json.dumps({"note": line, "token": [line]}) for line in lines]
    return [line.encode() for line in lines + nested]
