"""One build of the JavaScript package for every test, since each takes seconds."""

from appduct import javascript
from appduct.state.directory import StateDir
from tests.support.environments import ROOT


def give_the_built_package(state_dir):
    shared = StateDir(ROOT / "build/test-state")
    javascript.archive(shared)
    (state_dir / "javascript").symlink_to(shared.file("javascript"))
