import socket
import threading
import tracemalloc
from contextlib import closing, contextmanager

import pytest

from appduct.control.connection import Connection
from appduct.control.messages import ConnectionLost

PIECE = 256 * 1024
HEAD, END = b'{"jsonrpc":"2.0","method":"event","params":', b"}\n"


@contextmanager
def receiving(text):
    ours, theirs = socket.socketpair()

    def send():
        with theirs:
            theirs.sendall(text)

    threading.Thread(target=send, daemon=True).start()
    with closing(Connection(ours)) as connection:
        yield connection


def next_params(connection):
    return next(connection._incoming(None)).params


def string_of(length):
    return b'"%b"' % (b"x" * (length - 2))


@pytest.mark.parametrize("line_bytes", [count * PIECE + more for count in (1, 2) for more in (-1, 0, 1, 2)])
def test_a_line_may_end_anywhere_in_a_piece(line_bytes):
    body = string_of(line_bytes - len(HEAD + END))
    with receiving(HEAD + body + END + HEAD + b"1" + END) as connection:
        assert [bytes(next_params(connection)) for _ in range(2)] == [body, b"1"]


@pytest.mark.parametrize("line_bytes", [PIECE - 1, PIECE, PIECE + 1, 2 * PIECE])
def test_a_line_that_is_cut_short_is_a_lost_connection(line_bytes):
    with receiving(HEAD + string_of(line_bytes - len(HEAD))) as connection, pytest.raises(ConnectionLost):
        next_params(connection)


def test_a_long_line_is_held_once():
    body = string_of(40 * PIECE)
    with receiving(HEAD + body + END) as connection:
        tracemalloc.start()
        try:
            assert memoryview(next_params(connection)) == body
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert peak < 1.5 * len(body)
