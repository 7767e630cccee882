import re
import subprocess
import sys

import pytest

from tests.bench.features import CASES, INTERFACES
from tests.bench.posting import JOBS
from tests.bench.scaling import SETTINGS
from tests.bench.timing import Effort, Trial, medians


def bench(config, *words):
    command = [sys.executable, "-m", "tests.bench", *words]
    return subprocess.run(command, cwd=config.rootpath, capture_output=True, encoding="utf-8", timeout=600)


def test_every_benchmark_that_needs_only_python_runs_at_a_tiny_size(pytestconfig):
    done = bench(pytestconfig, "--tiny", "--seed", "7", *INTERFACES, "python", "startup", "scaling")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("(×") == sum(len(case.interfaces) for case in CASES) + len(JOBS)
    assert len(re.findall(r"^\| \S.* \| ×\S+ \|$", done.stdout, re.MULTILINE)) == len(SETTINGS)


def test_an_unknown_name_is_refused(pytestconfig):
    done = bench(pytestconfig, "drian")
    assert done.returncode == 2 and "unknown name 'drian'" in done.stderr


def test_a_wrong_result_ends_the_run():
    with pytest.raises(AssertionError, match="expected 2, got 1"):
        medians([(float, Trial(lambda: 1, 2))], Effort(seconds=0, runs=1))
