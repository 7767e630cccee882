import shutil
from pathlib import Path

import pytest

from tests.support.javascript import give_the_built_package


@pytest.fixture
def project(daemon, state_dir, tmp_path):
    give_the_built_package(state_dir)
    return shutil.copytree(Path(__file__).with_name("shop"), tmp_path / "shop")
