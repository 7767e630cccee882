"""Which entries a read wants."""

import json
from collections.abc import Iterable

from msgspec import Raw

from appduct.core.call_records import CallRecord
from appduct.core.logs import is_problem
from appduct.core.redaction import Redactor
from appduct.core.timeline.cursor import STREAMS
from appduct.protocol.contract import ReadTimeline
from appduct.protocol.frames import PostedEvent, PostedLog
from appduct.protocol.glob import Glob
from appduct.protocol.images import without_images


class Filter:
    def __init__(self, query: ReadTimeline, redactor: Redactor) -> None:
        # An event is never a problem.
        kinds = {*(query.kinds or STREAMS)} - ({"event"} if query.problems else set())
        self.streams = [name for name in STREAMS if name in kinds]
        self.gaps_in = list(STREAMS) if "gap" in kinds else self.streams
        self.name = Glob(query.name)
        self.looks_inside = bool(query.text or query.problems)
        self._only_problems, self._redactor = query.problems, redactor
        self._redacts_events = query.redact_events
        # In JSON, the text may be escaped.
        spellings = (json.dumps(query.text, ensure_ascii=each)[1:-1] for each in (False, True))
        self._texts = {each.casefold() for each in (query.text, *spellings) if each}

    def accepts(self, entry: PostedEvent | PostedLog | CallRecord) -> bool:
        """But for its name, which a buffer matches more quickly."""
        if isinstance(entry, PostedEvent):
            texts: list[str | Raw] = [entry.name, entry.payload]
            return self._has_shown_text(texts) if self._redacts_events else self._has_text(texts)
        if isinstance(entry, PostedLog):
            request = [entry.request.url, entry.request.body or ""] if entry.request else []
            texts = [entry.name, entry.message, *(entry.stack or ()), *request]
            return (is_problem(entry) or not self._only_problems) and self._has_text(texts)
        if self._only_problems and entry.outcome in (None, "ok") and entry.problems is None:
            return False
        said: list[str | Raw] = [entry.name, entry.args, entry.result]
        if entry.error:
            said += entry.error.type, entry.error.message, entry.error.details
        if entry.problems:
            said += entry.problems.lines
        return self._has_shown_text(said)

    def _has_shown_text(self, said: list[str | Raw]) -> bool:
        # A search must not find what redaction hides. Redacting is slow, so it is only for what matches.
        return not self._texts or self._has_text(
            self._redacted(each) for each in said if self._has_text([each])
        )

    def _has_text(self, values: Iterable[str | Raw]) -> bool:
        if not self._texts:
            return True
        folded = ((each if isinstance(each, str) else bytes(each).decode()).casefold() for each in values)
        return any(text in each for each in folded for text in self._texts)

    def _redacted(self, value: str | Raw) -> str | Raw:
        if isinstance(value, str):
            return self._redactor.text(value)
        return self._redactor.json(without_images(value))
