"""Decides which session a claim or a resume gets. It changes nothing: `admission` acts on the verdict."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from appduct.core.run import Run
from appduct.core.session import Session
from appduct.protocol.frames import Opening

_CHECK_SECONDS = 1
# An SDK retries at least every 3 s, so one that is running is back this soon after a restart.
_RETURN_SECONDS = 5
# After this long, a process with the old run's id is more likely to be some other program.
_PID_TRUSTED_SECONDS = 60


class Facts(NamedTuple):
    frame: Opening
    # The sessions of its app.
    family: Sequence[Session]
    # The one whose token it has shown, if it has shown a session's.
    own: Session | None
    has_link: bool
    # The runs that were asked whether they are alive, with their signs of life until then.
    asked: Mapping[Run, int] | None
    began_at: float
    now: float
    is_running: Callable[[int], bool]


class Admit(NamedTuple):
    # None for a new one.
    session: Session | None
    # Its `instance` is that of a tab which is still there, so it needs another.
    is_a_copy: bool = False


class Ask(NamedTuple):
    """Each is to be sent a `run_check`, and the decision made again."""

    sessions: list[Session]


class Wait(NamedTuple):
    """The decision is made again when one of them changes, or at that time."""

    sessions: list[Session]
    until: float


class RunHasEnded:
    pass


Verdict = Admit | Ask | Wait | RunHasEnded


def decide(facts: Facts) -> Verdict:
    frame, own = facts.frame, facts.own
    if not frame.run:
        return Admit(own)
    if same_run := [session for session in facts.family if session.run.id == frame.run]:
        return Admit(same_run[0])
    if frame.continued:
        return RunHasEnded()
    if own and not own.run.id:
        return Admit(own)
    known = [session for session in facts.family if frame.instance and session.run.instance == frame.instance]
    if not known:
        return _place_new_run(facts)
    if known[0].socket is None:
        return Admit(known[0])
    # A tab that reloads may be here before its old socket has closed.
    if verdict := _displace(facts, known):
        return verdict
    verdict = _place_new_run(facts)
    return verdict._replace(is_a_copy=True) if isinstance(verdict, Admit) else verdict


def _place_new_run(facts: Facts) -> Verdict:
    own = facts.own
    away = [session for session in facts.family if session.socket is None]
    gone = [session for session in away if session is own or not _may_return(facts, session)]
    likeliest = _likeliest(gone, own)
    # A token's own session comes first, even while it seems to be connected.
    if likeliest and own in (None, likeliest):
        return Admit(likeliest)
    # Another tab is not this one launched again, however long it stays silent.
    rivals = [each for each in facts.family if not (facts.frame.instance and each.run.instance)]
    if verdict := _displace(facts, [own] if own else rivals):
        return verdict
    undecided = [each for each in away if each not in gone and not each.identity.origin.pid]
    if undecided and facts.has_link:
        return Wait(undecided, min(session.left_at for session in undecided) + _RETURN_SECONDS)
    return Admit(likeliest)


def _displace(facts: Facts, rivals: Sequence[Session]) -> Verdict | None:
    """The next step towards taking a session that seems connected. None when they are all alive."""
    connected = [session for session in rivals if session.socket is not None and session.run.id]
    if facts.asked is None:
        return Ask(connected)
    silent = [session for session in connected if session.run.signs_of_life == facts.asked.get(session.run)]
    if not silent:
        return None
    if facts.now < facts.began_at + _CHECK_SECONDS:
        return Wait(silent, facts.began_at + _CHECK_SECONDS)
    dead = [each for each in silent if not ((pid := each.identity.origin.pid) and facts.is_running(pid))]
    return Admit(_likeliest(dead, facts.own)) if dead else None


def _may_return(facts: Facts, session: Session) -> bool:
    if session.suspend_reason != "daemon_restart":
        return False
    if pid := session.identity.origin.pid:
        return facts.now < session.left_at + _PID_TRUSTED_SECONDS and facts.is_running(pid)
    return facts.now < session.left_at + _RETURN_SECONDS


def _likeliest(sessions: list[Session], own: Session | None) -> Session | None:
    """Of an app's sessions, the one most likely to have been launched again."""

    def likeness(session: Session) -> tuple[bool, bool, bool, float]:
        is_unnumbered = session.identity.alias == session.identity.base_alias
        return session is own, session.has_just_left, is_unnumbered, session.left_at

    return max(sessions, key=likeness, default=None)
