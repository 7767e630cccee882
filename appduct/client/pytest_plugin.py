"""Every pytest run loads this, so the client is imported only when a test asks for it."""

from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from appduct.client import Client

# Each gives sections for a failed test's report.
DESCRIBERS = pytest.StashKey[list[Callable[[], dict[str, str]]]]()
# The test's page, if it is one of sync Playwright.
SYNC_PAGE = pytest.StashKey[Any]()

_FIXTURES = {"appduct_app", "appduct_page"}


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("appduct").addoption(
        "--appduct-selector",
        metavar="SESSION",
        help="The id or alias of the session for the appduct_app fixture. Default: the only session.",
    )


def pytest_configure(config: pytest.Config) -> None:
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
    from appduct.client.failure_report import watch_session
    from appduct.client.playwright.dispatcher import keeping_playwright_going

    stash = request.node.stash
    meanwhile = keeping_playwright_going(lambda: stash.get(SYNC_PAGE, None))
    client, describe = watch_session(appduct_selector, meanwhile if "page" in request.fixturenames else None)
    stash.setdefault(DESCRIBERS, []).append(describe)
    with client:
        yield client


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if report.failed:
        for describe in item.stash.get(DESCRIBERS, []):
            report.sections += describe().items()
