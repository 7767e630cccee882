"""What follows a secret's key and is no secret, but says what went wrong."""

import re

from appduct.core.redaction.syntax import COLOUR, QUOTE, SPACE, Span

HARMLESS_WORD = re.compile(
    r"null|undefined|none|nil|true|false|include|omit|same-origin|missing|required|expired|invalid|not?"
    r"|failed|network|timeout|unauthori[sz]ed|forbidden|[a-z]{0,32}(?:error|exception):?|[<>{}()\[\]]{1,2}",
    re.I,
)
_COMPLAINT = r"""(?i:
    required | missing | invalid | incorrect | wrong | expired | malformed | blank | must | should | ensure
  | too[ ](?:short|long|common|similar|weak|small|big|many) | at[ ](?:least|most) | entirely[ ]numeric
  | (?:can[ ]?not|can't|may[ ]not)[ ]be | (?:not|\w{2,4}n['’]t)[ ](?:match|valid|found|allowed|provided)
  | failed | refused | denied | revoked | timed[ ]out | bad[ ]request
)\b"""
# A passphrase is a few words too, so a message must also begin with its complaint or name its subject.
_MESSAGE = re.compile(
    rf"""(?i:is[ ])?{_COMPLAINT}
      | (?=.*?\b{_COMPLAINT}).*?\b(?i:passwords?|tokens?|credentials?|secret|key|field|value|string)\b""",
    re.X,
)
# Plain words and small numbers, so a message that quotes the value does not count.
_PROSE_WORD = r"[(<>=]{0,2}+(?:[^\W\d_][a-zß-ÿ'’]{0,15}(?<!')|API|JWT|[0-9]{1,3}+)[).,:!]{0,2}+"
_PROSE = re.compile(rf"{_PROSE_WORD}(?:[ -]{_PROSE_WORD}){{1,40}}+")
_REPORT_PART = re.compile(
    rf"""
    (?:[\s,\[\]{{}}()]|\\++n|{COLOUR})++
  | (?:{QUOTE})?(?:(?P<error>error)|code|type|kind|name|status)(?:{QUOTE})?[:=]{SPACE}
    (?:{QUOTE}[A-Za-z][a-z_]{{1,40}}+{QUOTE}|[45][0-9][0-9]\b)
  | (?:{QUOTE})?\w{{1,40}}+(?:{QUOTE})?[:=(]
  | {QUOTE}(?P<prose>{_PROSE.pattern}){QUOTE}
    """,
    re.X,
)
_FAILURE = re.compile(r"fail|error|unable|cannot|can't|could ?n|invalid")
_REASON = re.compile(
    rf"""(?:(?:[A-Za-z][a-z]{{0,15}}+|JWT|HTTP)[ ]){{0,3}}?(?:{_COMPLAINT}|[45][0-9][0-9]\b)
      | \{{{SPACE}(?:{QUOTE})?(?:error\w{{0,16}}+|message|detail|status\w{{0,8}}+)(?:{QUOTE})?:
      | \[?\w{{0,32}}(?:Error|Exception)\b | \[object[ ] | <Response\b""",
    re.X,
)


def is_harmless(text: str, value: Span) -> bool:
    start, end = value
    if start == end or HARMLESS_WORD.fullmatch(text, start, end):
        return True
    if _PROSE.fullmatch(text, start, end):
        return _MESSAGE.match(text[start:end]) is not None
    return text[end - 1] in "]})" and _is_error_report(text, start, end)


def is_reason_for_failure(before: str, text: str, start: int) -> bool:
    """As in `Failed to get token: connection refused`, where the key only ends a sentence."""
    sentence = before.rpartition("\n")[2]
    return bool(_FAILURE.search(sentence) and _REASON.match(text, start))


def _is_error_report(text: str, position: int, end: int) -> bool:
    """Whether a list or an object holds messages and their codes, and nothing else."""
    has_complaint = False
    while position < end:
        part = _REPORT_PART.match(text, position, end)
        if not part or (part["prose"] and not _MESSAGE.match(part["prose"])):
            return False
        has_complaint |= bool(part["prose"] or part["error"])
        position = part.end()
    return has_complaint
