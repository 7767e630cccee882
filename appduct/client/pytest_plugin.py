"""Every pytest run loads this, so the client is imported only when a test asks for it."""

from collections.abc import Callable, Generator, Iterator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from appduct.client import Client

_DESCRIBE_EVENTS = pytest.StashKey[Callable[[], str]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("appduct").addoption(
        "--appduct-selector",
        metavar="SESSION",
        help="The id or alias of the session for the appduct_app fixture. Default: the only session.",
    )


@pytest.fixture(scope="session")
def appduct_selector(pytestconfig: pytest.Config) -> str | None:
    """The id or alias of the session under test. Override it to give each xdist worker its own device."""
    selector: str | None = pytestconfig.getoption("appduct_selector")
    return selector


@pytest.fixture
def appduct_app(request: pytest.FixtureRequest, appduct_selector: str | None) -> Iterator["Client"]:
    """A client of the app under test, which sees no event from before this test."""
    __tracebackhide__ = True
    from appduct.client.failure_report import watch_events

    client, request.node.stash[_DESCRIBE_EVENTS] = watch_events(appduct_selector)
    with client:
        yield client


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if report.failed and _DESCRIBE_EVENTS in item.stash:
        report.sections.append(("appduct events", item.stash[_DESCRIBE_EVENTS]()))
