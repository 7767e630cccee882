"""The phases of a session, and the one table of how it moves between them."""

from enum import Enum, auto


class Phase(Enum):
    NEW = auto()
    # Connected, and yet to send both registries. It has nothing to catch up on, so calls go out.
    GREETING = auto()
    # The same, but calls are held, since what is known of the app may be out of date.
    RETURNING = auto()
    # A plain v2 app that is still sending what it queued while it was away.
    CATCHING_UP = auto()
    # Back after a crash of the daemon, and it has not sent its tools.
    UNDECLARED = auto()
    READY = auto()
    # It has said goodbye, so calls are held for its next run.
    LEAVING = auto()
    AWAY = auto()
    # Away since a restart, and an app has shown a wrong token for it. Its grace is cut short.
    DOUBTED = auto()
    # Its grace has run out. Only its history is left.
    EXPIRED = auto()
    ENDED = auto()


class Trigger(Enum):
    CONNECTS = auto()
    RETURNS = auto()
    DECLARES = auto()
    MAY_HAVE_MORE = auto()
    PAUSES = auto()
    STAYS_SILENT = auto()
    SENDS_TOOLS = auto()
    SAYS_GOODBYE = auto()
    LOSES_SOCKET = auto()
    WRONG_TOKEN = auto()
    EXPIRES = auto()
    IS_DROPPED = auto()


_WHILE_CONNECTED = {
    Trigger.SAYS_GOODBYE: Phase.LEAVING,
    Trigger.LOSES_SOCKET: Phase.AWAY,
    Trigger.IS_DROPPED: Phase.ENDED,
}
_WHILE_AWAY = {
    Trigger.CONNECTS: Phase.GREETING,
    Trigger.RETURNS: Phase.RETURNING,
    Trigger.EXPIRES: Phase.EXPIRED,
    Trigger.IS_DROPPED: Phase.ENDED,
}

TRANSITIONS: dict[Phase, dict[Trigger, Phase]] = {
    Phase.NEW: {Trigger.CONNECTS: Phase.GREETING, Trigger.LOSES_SOCKET: Phase.AWAY},
    Phase.GREETING: {Trigger.DECLARES: Phase.READY, **_WHILE_CONNECTED},
    Phase.RETURNING: {
        Trigger.DECLARES: Phase.READY,
        Trigger.MAY_HAVE_MORE: Phase.CATCHING_UP,
        Trigger.STAYS_SILENT: Phase.UNDECLARED,
        **_WHILE_CONNECTED,
    },
    Phase.CATCHING_UP: {
        Trigger.MAY_HAVE_MORE: Phase.CATCHING_UP,
        Trigger.PAUSES: Phase.READY,
        **_WHILE_CONNECTED,
    },
    Phase.UNDECLARED: {Trigger.SENDS_TOOLS: Phase.RETURNING, **_WHILE_CONNECTED},
    Phase.READY: _WHILE_CONNECTED,
    Phase.LEAVING: _WHILE_CONNECTED,
    Phase.AWAY: {Trigger.WRONG_TOKEN: Phase.DOUBTED, **_WHILE_AWAY},
    Phase.DOUBTED: _WHILE_AWAY,
    Phase.EXPIRED: {Trigger.IS_DROPPED: Phase.ENDED},
    Phase.ENDED: {},
}

# Tuples, since an enum's hash is slow and every call looks here.
DECLARING = Phase.GREETING, Phase.RETURNING
HOLDING_CALLS = Phase.RETURNING, Phase.CATCHING_UP, Phase.UNDECLARED, Phase.LEAVING
OVER = Phase.EXPIRED, Phase.ENDED
# A wait for the session ends in these.
SETTLED = Phase.READY, Phase.CATCHING_UP, Phase.UNDECLARED
