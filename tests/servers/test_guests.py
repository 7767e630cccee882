"""The apps of tests/guest that load a whole framework."""

import pytest

from tests.guest.running import cases
from tests.guest.test_python_apps import compare, daemons  # noqa: F401


@pytest.mark.parametrize("case", list(cases(is_slow=True)), ids=lambda case: case.name)
def test_it_does_the_same(case, daemons, tmp_path):  # noqa: F811
    compare(case, daemons, tmp_path)
