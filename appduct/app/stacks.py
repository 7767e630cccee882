"""An exception in words, for a tool's error and for a log."""

import os
import traceback
from types import FrameType

from appduct.app.encoding import cut_text, text_of
from appduct.protocol.limits import MAX_EXCERPT_LENGTH
from appduct.protocol.text import is_library_frame

# The modules that call a handler or carry its exception. Their frames say nothing about the app.
_PLUMBING = (
    "appduct.app.runner",
    "appduct.app.handlers",
    "appduct.app.hosts.",
    "asyncio.",
    "concurrent.futures.",
    "twisted.internet.defer",
    "twisted.python.failure",
)
_MOST_CAUSES = 3


def describe(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return f"{describe(error.exceptions[0])}, in {type(error).__name__}: {text_of(error)}"
    kind, text = type(error).__name__, text_of(error)
    return kind if text == kind else f"{kind}: {text}"


def describe_with_causes(error: BaseException) -> str:
    return ", from ".join(map(describe, _chain(error)))


def details_of(error: BaseException, most_frames: int) -> dict[str, object]:
    """Its name and frames, and under `cause` those and the message of what it was raised from."""
    cause: dict[str, object] = {}
    for each in reversed(_chain(error)):
        details: dict[str, object] = {"name": cut_text(type(each).__name__, MAX_EXCERPT_LENGTH)}
        if each is not error:
            details["message"] = cut_text(text_of(each))
        details |= {"stack": stack_of(each, most_frames), **cause}
        cause = {"cause": details}
    return details


def _chain(error: BaseException) -> list[BaseException]:
    chain = [error]
    while (cause := chain[-1].__cause__) is not None and len(chain) <= _MOST_CAUSES:
        if any(cause is each for each in chain):
            break
        chain.append(cause)
    return chain


def drop_own_frame(error: BaseException) -> None:
    """Call it before a bare `raise`, so that the program's traceback is what it would be without us."""
    error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next


def stack_of(error: BaseException, most: int) -> list[str]:
    if isinstance(error, BaseExceptionGroup) and (inner := stack_of(error.exceptions[0], most)):
        return inner
    frames = [
        frame_line(frame.f_code.co_qualname, _path_of(frame), line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not str(frame.f_globals.get("__name__")).startswith(_PLUMBING)
    ]
    return innermost(frames, most)


def _path_of(frame: FrameType) -> str:
    """A compiled library such as asyncpg gives a relative path, which would pass for one of the app's."""
    path, module_file = frame.f_code.co_filename, frame.f_globals.get("__file__")
    if path.startswith("<") or os.path.isabs(path) or not isinstance(module_file, str):
        return path
    return os.path.join(os.path.dirname(module_file), os.path.basename(path))


def innermost(outermost_first: list[str], most: int) -> list[str]:
    """The innermost frames, innermost first. One is the app's own, however deep a library went."""
    frames = outermost_first[::-1]
    own = next((at for at, frame in enumerate(frames) if not is_library_frame(frame)), 0)
    return frames[:most] if own < most else [*frames[: most - 1], frames[own]]


def frame_line(function: str, path: str, line: int) -> str:
    return cut_text(f"{function} ({path}:{line})", MAX_EXCERPT_LENGTH)
