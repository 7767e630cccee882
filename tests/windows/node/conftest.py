import shutil
import tempfile
from pathlib import Path

import pytest

from tests.support.environments import ROOT
from tests.windows.programs import ODD_NAME


@pytest.fixture
def project():
    """A project with our package installed. Vite for Windows is in the node_modules above it."""
    with tempfile.TemporaryDirectory(dir=ROOT / "build/windows", ignore_cleanup_errors=True) as parent:
        root = Path(parent, ODD_NAME)
        shutil.copytree(ROOT / "build/js", root / "node_modules/appduct/build/js")
        shutil.copy(ROOT / "package.json", root / "node_modules/appduct")
        (root / "package.json").write_text('{"name": "shop", "type": "module"}')
        yield root
