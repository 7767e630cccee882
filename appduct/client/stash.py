"""What the fixtures keep on a pytest item, for each other and for its report."""

from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from appduct.client.failure_report import Describe

# One for each app or page that the test has.
DESCRIBERS = pytest.StashKey[list["Describe"]]()
# The test's page, if it is one of sync Playwright.
SYNC_PAGE = pytest.StashKey[Any]()
