"""Three ways to read events across restarts. Each writes what it sees in ledgers, by session."""

import json
import re
import select
from contextlib import closing, suppress
from subprocess import PIPE, STDOUT

from appduct.client import AppductError
from tests.soak.wire import frame, paired
from tests.support.daemon import BIN, Rpc, eventually

_DROPPED = re.compile(r"(\S+): dropped: (\d+)\..* after #(\d+) ")
_INTERRUPTED = re.compile(r"(\S+): interruptedAfter: (\d+)\.")


def page(daemon, ledgers, is_over):
    cursors = dict.fromkeys(ledgers, 0)
    while not is_over.wait(0.05):
        with suppress(OSError), closing(Rpc(daemon.socket_path)) as rpc:
            for alias, ledger in ledgers.items():
                found = rpc.call("events.since", selector=alias, since=cursors[alias], limit=50)
                ledger.tell(cursors[alias], found["dropped"], found.get("interruptedAfter"))
                for event in found["events"]:
                    ledger.see(event["seq"], event["data"]["payload"])
                cursors[alias] = found["cursor"]


def wait(client, ledger, is_over):
    while not is_over.is_set():
        try:
            event = client.wait_for_event("tick", since=ledger.seq, timeout_ms=300_000)
        except AppductError as error:
            # A new request gives up on a daemon that is away for long.
            if error.type != "connection_error" and not is_over.is_set():
                raise
        else:
            ledger.tell(ledger.seq, event.dropped, event.interrupted_after)
            ledger.see(event.seq, event.payload)


def start_tail(trial, daemon):
    """Returns once it is following. Its stderr shares the pipe, which keeps notices in their place."""
    command = BIN / "appduct", "--json", "events", "tail"
    process = trial.spawn(*command, env=daemon.env, stdout=PIPE, stderr=STDOUT)
    herald = paired(trial, daemon)

    def has_printed():
        herald.socket.sendall(frame(herald.event(0)))
        return select.select([process.stdout], [], [], 0.1)[0]

    eventually(has_printed)
    daemon.call("sessions.revoke", selector=herald.id)
    return process


def tail(process, ledgers):
    for line in map(bytes.decode, process.stdout):
        if line.startswith("{") and line.endswith("\n"):
            event = json.loads(line)
            if event["alias"] in ledgers:
                ledgers[event["alias"]].see(event["seq"], event["data"]["payload"])
        elif (found := _DROPPED.match(line)) and found[1] in ledgers:
            ledgers[found[1]].tell(int(found[3]), int(found[2]), None)
        elif (found := _INTERRUPTED.match(line)) and found[1] in ledgers:
            ledgers[found[1]].tell(0, 0, int(found[2]))
