"""Every pytest run loads this, so the client is imported only when a test asks for it."""

import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zlib import crc32

import pytest

from appduct.client.stash import DESCRIBERS, SYNC_PAGE

if TYPE_CHECKING:
    from appduct.client import Client

# The selectors whose app did not come in time. No later test waits for it again.
_NEVER_CAME = pytest.StashKey[set[str | None]]()

_FIXTURES = {"appduct_app", "appduct_page"}
_LONGEST_WAIT_SECONDS = 1500


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("appduct").addoption(
        "--appduct-selector",
        metavar="SESSION",
        help="The id or alias of the session for the appduct_app fixture. Default: the only session.",
    )
    parser.addini("appduct_wait", "Seconds for which appduct_app waits for its app to connect.", default="30")
    parser.addini(
        "appduct_fail_on_uncaught",
        "Fail a test during which its app, or a server behind it, has an uncaught error.",
        type="bool",
        default=False,
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "appduct_fail_on_uncaught(fails=True): overrides the setting of that name for a test."
    )
    # Registered this late, their `page` wraps the one of pytest-playwright.
    if config.pluginmanager.has_plugin("playwright-asyncio"):
        config.pluginmanager.import_plugin("appduct.client.playwright.async_fixtures")
    elif config.pluginmanager.has_plugin("playwright"):
        config.pluginmanager.import_plugin("appduct.client.playwright.sync_fixtures")


def pytest_collection_finish(session: pytest.Session) -> None:
    """Makes the state directory before any fixture starts an app, which would otherwise stay inert."""
    is_needed = any(_FIXTURES.intersection(getattr(item, "fixturenames", ())) for item in session.items)
    if is_needed and not session.config.getoption("collectonly"):
        from appduct.control.locator import Locator
        from appduct.protocol.errors import AppductError

        # The fixture meets the same error, and fails only the tests that use it.
        with suppress(AppductError):
            Locator().mark_as_used()


@pytest.fixture(scope="session")
def appduct_selector(pytestconfig: pytest.Config) -> str | None:
    """The id or alias of the session under test. Override it to give each xdist worker its own device."""
    selector: str | None = pytestconfig.getoption("appduct_selector")
    return selector


@pytest.fixture
def appduct_app(request: pytest.FixtureRequest, appduct_selector: str | None) -> Iterator["Client"]:
    """A client of the app under test, which sees no event from before this test."""
    __tracebackhide__ = True
    from appduct.client.choosing import await_app
    from appduct.client.failure_report import watch_session
    from appduct.client.playwright.dispatcher import keeping_playwright_going
    from appduct.control.channel import BlockingChannel
    from appduct.control.locator import Locator

    stash, never_came = request.node.stash, request.config.stash.setdefault(_NEVER_CAME, set())
    meanwhile = keeping_playwright_going(lambda: stash.get(SYNC_PAGE, None))
    channel = BlockingChannel(Locator(), meanwhile if "page" in request.fixturenames else None)
    seconds = 0 if appduct_selector in never_came else _wait_seconds(request.config)
    selector, has_come = await_app(channel, appduct_selector, seconds)
    (never_came.discard if has_come else never_came.add)(appduct_selector)
    client, describe = watch_session(selector, channel)
    stash.setdefault(DESCRIBERS, []).append(describe)
    with client:
        yield client


def _wait_seconds(config: pytest.Config) -> float:
    text = config.getini("appduct_wait")
    with suppress(ValueError):
        if 0 <= float(text) <= _LONGEST_WAIT_SECONDS:
            return float(text)
    raise pytest.UsageError(f"appduct_wait must be 0 to {_LONGEST_WAIT_SECONDS} seconds, not {text!r}.")


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    """It comes after the test itself, and only if that has passed."""
    __tracebackhide__ = True
    marker = item.get_closest_marker("appduct_fail_on_uncaught")
    by_default = item.config.getini("appduct_fail_on_uncaught")
    if marker.kwargs.get("fails", all(marker.args)) if marker else by_default:
        for describe in item.stash.get(DESCRIBERS, []):
            if errors := describe(only_uncaught=True):
                pytest.fail(errors, pytrace=False)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if report.failed:
        describers = item.stash.get(DESCRIBERS, [])
        for index, describe in enumerate(describers):
            report.sections.append(("appduct timeline", describe(page_at=_place_for_a_page(item, index))))


def _place_for_a_page(item: pytest.Item, index: int) -> Path | None:
    """In pytest's cache, which git ignores. There is none if that is turned off, or cannot be written."""
    with suppress(AttributeError, OSError):
        name = re.sub(r"\W+", "-", item.name, flags=re.ASCII)[:80]
        return (
            item.config.cache.mkdir("appduct")
            / f"{name}-{crc32(ascii((item.nodeid, index)).encode()):x}.html"
        )
    return None
