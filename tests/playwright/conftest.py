from functools import cache

import pytest

from tests.support.environments import Environment, copy_of_the_checkout


@pytest.fixture(scope="session")
def environment_with(tmp_path_factory):
    """A user's environment, which has appduct-sdk and this plugin for Playwright."""

    @cache
    def make(plugin):
        sdk = copy_of_the_checkout(tmp_path_factory.mktemp("source")) / "sdk/python"
        return Environment(tmp_path_factory.mktemp("env"), sdk, plugin, "pytest-xdist", "pytest-repeat")

    return make
