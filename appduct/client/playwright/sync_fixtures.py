"""`appduct_page` for pytest-playwright."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pytest

from appduct.client.stash import SYNC_PAGE

if TYPE_CHECKING:
    from appduct.client import Client
    from appduct.client.playwright.pages import SyncPage


@pytest.fixture
def page(page: Any, request: pytest.FixtureRequest) -> Any:
    """pytest-playwright's page, which has its session before any other fixture can navigate it."""
    request.node.stash[SYNC_PAGE] = page
    if "appduct_page" in request.fixturenames:
        request.getfixturevalue("_appduct_session").give_to(page)
    return page


@pytest.fixture
def _appduct_session(request: pytest.FixtureRequest) -> Iterator["SyncPage"]:
    from appduct.client.playwright.pages import SyncPage

    with SyncPage(request) as session:
        yield session


@pytest.fixture
def appduct_page(page: Any, _appduct_session: "SyncPage") -> "Client":
    """A client of the app in this test's `page`, which sees all of that page's events."""
    from appduct.client import Client

    _appduct_session.give_to(page)
    return Client(_appduct_session.client)
