"""Expo's `app.json`."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from appduct.pairing.discovery.findings import STRING, Finding, finding, read_code, reading


def find(root: Path) -> Iterator[Finding]:
    path = root / "app.json"
    if not path.is_file():
        return
    # Expo itself allows comments and trailing commas here.
    text = re.sub(rf"({STRING})|,(?=\s*[\]}}])", lambda found: found[1] or " ", read_code(path))
    with reading(path):
        config = json.loads(text)
    # It also allows the settings to stand without the `expo` key around them.
    settings = config.get("expo", config) if isinstance(config, dict) else None
    scheme = settings.get("scheme") if isinstance(settings, dict) else None
    values = scheme if isinstance(scheme, list) else [scheme]
    yield finding(path, [value for value in values if isinstance(value, str)])
