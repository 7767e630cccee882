"""The inspector's cases: from loading the page to a panel's first paint with its data."""

from contextlib import closing
from functools import partial
from pathlib import Path

import msgspec

from appduct.export.html import html_report
from appduct.protocol.contract import TimelineEntry
from tests.bench import inputs
from tests.bench.features import Case
from tests.bench.stage import post_all
from tests.bench.timing import Trial
from tests.inspector.firefox import firefox
from tests.inspector.running import Inspector

# Resolves after the frame in which the element first has the text.
_PAINTED = """([selector, text]) => new Promise((resolve) => {
    const look = () => {
        const found = document.querySelector(selector)?.textContent;
        if (found?.includes(text)) setTimeout(resolve, 0, found);
        else requestAnimationFrame(look);
    };
    requestAnimationFrame(look);
})"""


def _trial(stage, browser, app, panel, selector, expected):
    inspector = stage.keep(closing(Inspector("--no-open", "--state-dir", stage.state_dir)))
    page = stage.keep(browser.new_page())
    page.goto(inspector.url)
    page.get_by_label("Session", exact=True).select_option(app.session_id)
    page.goto("about:blank")

    def paint():
        page.goto(f"{inspector.origin}/#{panel}", wait_until="commit")
        return page.evaluate(_PAINTED, [selector, expected])

    return Trial(paint, expected, partial(_leave, page))


def _leave(page, text):
    page.goto("about:blank")
    return text


def timeline(stage, browser, random, size):
    app = stage.poster()
    post_all(app, [("posted", inputs.rows(random, 1)) for _ in range(size)])
    return _trial(stage, browser, app, "timeline", ".footer span", f"{size:,} row" + "s" * (size > 1))


def tools(stage, browser, random, size):
    app = stage.app(inputs.tools(random, size))
    return _trial(stage, browser, app, "tools", ".footer", f"{size:,} tool" + "s" * (size > 1))


def declared_events(stage, browser, random, size):
    app = stage.app([], inputs.declared_events(random, size))
    return _trial(stage, browser, app, "events", "h2", f"{size:,} declared event" + "s" * (size > 1))


def _report(stage, random, size):
    """Calls, events and logs by turns."""
    entries = []
    for seq in range(size):
        row, ts = inputs.rows(random, 1), 10**12 + seq * 50
        own = [
            {
                "kind": "call",
                "callId": str(seq),
                "caller": "mcp",
                "durationMs": 5,
                "args": row,
                "result": row,
            },
            {"kind": "event", "receivedAt": ts, "payload": row},
            {"kind": "log", "level": "info", "message": str(row)},
        ][seq % 3]
        entries.append(
            {"alias": "shop", "sessionId": "s", "run": 1, "ts": ts, "seq": seq, "name": "a", "outcome": "ok"}
            | own
        )
    file = Path(stage.state_dir, f"report-{size}.html")
    typed = msgspec.json.decode(msgspec.json.encode(entries), type=list[TimelineEntry])
    file.write_text(html_report(typed, "shop"), "utf-8")
    return file.as_uri()


def _opening(page, url, size):
    expected = f"{size:,} row" + "s" * (size > 1)

    def paint():
        page.goto(url)
        return page.evaluate(_PAINTED, [".footer span", expected])

    return Trial(paint, expected, partial(_leave, page))


def report(stage, browser, random, size):
    return _opening(stage.keep(browser.new_page()), _report(stage, random, size), size)


def report_in_firefox(stage, browser, random, size):
    return _opening(stage.keep(firefox()), _report(stage, random, size), size)


CASES = [
    Case("drain", "Timeline of {} events of one row", 400, (), timeline),
    Case("list", "Tools, with {}", 60, (), tools),
    Case("list", "Declared events, with {}", 20, (), declared_events),
    Case("drain", "Report of {:,} entries", 1000, (), report),
    Case("drain", "Report of {:,} entries, in Firefox", 1000, (), report_in_firefox),
]
