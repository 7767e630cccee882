"""A timeline as one page that needs no daemon and no network: the inspector's own modules, and the data."""

import hashlib
import re
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

from msgspec.json import encode

from appduct.export.json_as_text import with_json_as_text
from appduct.protocol.contract import TimelineEntry

_STATIC = Path(__file__).parents[1] / "inspector" / "static"
_FIRST_MODULE = "report.js"
_IMPORT = re.compile(r' from "\./([\w-]+\.js)";$', re.MULTILINE)

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src {scripts} data:; \
style-src {styles}; img-src data:; base-uri 'none'; form-action 'none'; \
require-trusted-types-for 'script'; trusted-types 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>appduct</title>
<link rel="icon" href="{icon}">
<style>{style}</style>
<script type="importmap">{modules}</script>
</head>
<body>
<header class="top">
<span class="brand"><img src="{icon}" alt="" width="22" height="22"><span>appduct</span></span>
<h1 id="title"></h1>
<span id="when" class="muted"></span>
<button id="theme" class="icon" type="button"></button>
</header>
<main>
<div id="banner"></div>
<div id="panel"><noscript><p class="empty">This report needs JavaScript.</p></noscript></div>
<div id="toast" role="status"></div>
</main>
<script id="report" type="application/json">{report}</script>
<script type="module">{start}</script>
</body>
</html>
"""


def html_report(entries: Sequence[TimelineEntry], title: str) -> str:
    """It shows the entries as they are given, so they must be redacted already."""
    style = _read("base.css") + _read("panels.css")
    modules = encode({"imports": _modules()}).decode()
    start = f'import "{_FIRST_MODULE}";'
    # A title from the command line may hold bytes that are not UTF-8.
    title = title.encode(errors="replace").decode()
    report = encode({"title": title, "entries": [with_json_as_text(each) for each in entries]}).decode()
    return _PAGE.format(
        scripts=f"{_allowance(modules)} {_allowance(start)}",
        styles=_allowance(style),
        icon=_address("image/svg+xml", _read("icon.svg")),
        style=style,
        modules=modules,
        # Only `<` can end a script element early, and JSON has it only in strings.
        report=report.replace("<", "\\u003c"),
        start=start,
    )


def _modules() -> dict[str, str]:
    """A module at a `data:` address has no directory, so its imports become names in an import map."""
    addresses: dict[str, str] = {}
    wanted = [_FIRST_MODULE]
    for name in wanted:
        if name not in addresses:
            source = _read(name)
            addresses[name] = _address("text/javascript", _IMPORT.sub(r' from "\1";', source))
            wanted += _IMPORT.findall(source)
    return addresses


def _read(name: str) -> str:
    return (_STATIC / name).read_text("utf-8")


def _address(media_type: str, text: str) -> str:
    return f"data:{media_type};base64,{b64encode(text.encode()).decode()}"


def _allowance(inline: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"
