"""Asks every connected app for a sign of life. Unlike a call, that leaves no trace, and no policy applies."""

from msgspec.json import decode, encode

from appduct.core.interfaces import Pending, Reply, stop
from appduct.core.session import Session
from appduct.core.sessions import Sessions
from appduct.protocol.contract import CheckedSession
from appduct.protocol.errors import AppductError
from appduct.protocol.frames import RunCheck

PATIENCE_SECONDS = 3


class LivenessCheck(Pending):
    def __init__(self, sessions: Sessions, reply: Reply) -> None:
        self._sessions, self._reply = sessions, reply
        # A plain v2 app does not know the frame.
        self._asked = {
            session: (session.run, session.run.signs_of_life)
            for session in sessions.by_id.values()
            if session.socket and session.run.id
        }
        self._timer = sessions.clock.callLater(PATIENCE_SECONDS if self._asked else 0, self._finish)
        self._silent = set(self._asked)
        for session in self._asked:
            assert session.socket
            session.observers[self] = None
            session.socket.send_frame(encode(RunCheck(session.identity.id)))

    def session_changed(self) -> None:
        if self._silent:
            self._silent = set(filter(self._is_silent, self._silent))
            if not self._silent:
                # Whatever is changing the session has yet to finish.
                stop(self._timer)
                self._timer = self._sessions.clock.callLater(0, self._finish)

    def cancel(self, reason: str) -> None:
        self._stop()
        self._reply.fail(AppductError("tool_cancelled", "The check was cancelled."))

    def _is_silent(self, session: Session) -> bool:
        return bool(session.socket) and self._asked[session] == (session.run, session.run.signs_of_life)

    def _finish(self) -> None:
        self._stop()
        self._reply.succeed(list(map(self._checked, self._sessions.by_id.values())))

    def _checked(self, session: Session) -> CheckedSession:
        origin = session.identity.origin
        return CheckedSession(
            session=session.entry(),
            project=decode(origin.app)[0] if origin.is_named else None,
            passive=origin.is_passive,
            answers=not self._is_silent(session) if session.socket and session in self._asked else None,
        )

    def _stop(self) -> None:
        stop(self._timer)
        for session in self._asked:
            session.observers.pop(self, None)
