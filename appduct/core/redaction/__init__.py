"""Takes credentials out of text and JSON, and leaves the rest readable.

A secret is known by its key (`keys`), by the field that a validation error names (`fields`), or by its shape
(`shapes`). Time is linear in the text: a pattern gives back nothing that it has taken, or has a bound, and a
value is read once, however many keys it holds.
"""

import json
import re
from collections.abc import Iterable
from functools import cache

from msgspec import Raw

from appduct.core.redaction.fields import secret_field_values
from appduct.core.redaction.keys import Keys, words_of
from appduct.core.redaction.shapes import shaped_secrets
from appduct.core.redaction.syntax import JSON_STRING, lower
from appduct.protocol.frames import PostedLog

__all__ = ["REDACTED", "Redactor", "words_of"]

REDACTED = "[redacted]"

_JSON_TOKEN = re.compile(rf"(?P<string>{JSON_STRING})(?P<colon>\s*+:)?|[\[\]{{}}]|[\w.+-]++")
_PATH_SEPARATOR = re.compile(r"[.\[]")


class Redactor:
    def __init__(self, more_keys: Iterable[str] = ()) -> None:
        self._keys = Keys(more_keys)

    def text(self, text: str) -> str:
        lowered = lower(text)
        spans = shaped_secrets(text, lowered)
        spans += self._keys.secret_values(text, lowered)
        spans += secret_field_values(text, lowered, self._keys)
        if not spans:
            return text
        kept: list[str] = []
        position = 0
        for start, end in sorted(spans):
            if start > position or not kept:
                kept += text[position:start], REDACTED
            position = max(position, end)
        return "".join(kept) + text[position:]

    def logs(self, batch: list[PostedLog]) -> None:
        names = {name: self.text(name) for name in {log.name for log in batch}}
        for log in batch:
            log.name, log.message = names[log.name], self.text(log.message)
            if log.stack:
                log.stack = list(map(self.text, log.stack))
            if request := log.request:
                request.method, request.url = self.text(request.method), self.text(request.url)
                if request.body:
                    request.body = self.text(request.body)

    def json(self, encoded: Raw) -> Raw:
        """JSON of the same shape, but for each secret value, which becomes one string.

        Only a whole string or a whole value is ever replaced, so the result is always JSON.
        """
        text = bytes(encoded).decode()
        lowered = lower(text)
        secret_starts = self._keys.secret_starts(text, lowered)
        secret_starts.update(
            start for start, _ in secret_field_values(text, lowered, self._keys, is_json=True)
        )
        # The same keys come again in each item of a list.
        redact_string, is_secret_path = cache(self._json_string), cache(self._leads_through_a_secret)
        kept: list[str] = []
        position = depth = 0
        is_under_a_secret = False
        for token in _JSON_TOKEN.finditer(text):
            start, word, string = token.start(), token[0], token["string"]
            if not depth:
                is_value = not token["colon"] and word not in ("]", "}")
                if not (is_value and (is_under_a_secret or start in secret_starts)):
                    if string and (replacement := redact_string(string)) != string:
                        kept += text[position:start], replacement
                        position = token.end("string")
                    is_under_a_secret = bool(token["colon"]) and is_secret_path(string)
                    continue
                kept += text[position:start], f'"{REDACTED}"'
                is_under_a_secret = False
            depth += (word in ("[", "{")) - (word in ("]", "}"))
            position = token.end()
        return Raw("".join(kept) + text[position:])

    def _json_string(self, written: str) -> str:
        # Unlike msgspec, the standard library reads and writes half of a surrogate pair.
        string = json.loads(written, strict=False) if "\\" in written else written[1:-1]
        redacted = self.text(string)
        return written if redacted == string else json.dumps(redacted, ensure_ascii="\\u" in written)

    def _leads_through_a_secret(self, written_key: str) -> bool:
        """A key such as `user.credentials.0` stands for a part of a secret."""
        return any(map(self._keys.is_secret, _PATH_SEPARATOR.split(written_key.replace("]", ""))[:-1]))
