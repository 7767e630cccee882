"""The inspector's cases, in Chromium: from loading the page to a panel's first paint with its data."""

from contextlib import closing

from tests.bench import inputs
from tests.bench.features import Case
from tests.bench.stage import post_all
from tests.bench.timing import Trial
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

    def leave(text):
        page.goto("about:blank")
        return text

    return Trial(paint, expected, leave)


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


CASES = [
    Case("drain", "Timeline of {} events of one row", 400, (), timeline),
    Case("list", "Tools, with {}", 60, (), tools),
    Case("list", "Declared events, with {}", 20, (), declared_events),
]
