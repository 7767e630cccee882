"""Runs the benchmarks, and gives the lines of their Markdown tables."""

import time
from functools import partial
from random import Random
from typing import NamedTuple

from tests.bench import inspector, posting, typescript
from tests.bench.features import CASES, INTERFACES
from tests.bench.scaling import SETTINGS
from tests.bench.stage import Stage
from tests.bench.timing import HAS_CPU_CLOCKS, Effort, cpu_of, cpu_of_all, medians

# The later tables are chosen by these names, as if they were interfaces.
TYPESCRIPT = "typescript"
SCALING = "scaling"
INSPECTOR = "inspector"
GROWTH = 10
_TINY_SHARE = 100


class Plan(NamedTuple):
    seed: int
    features: set[str]
    interfaces: list[str]
    effort: Effort
    by_cpu: bool
    is_tiny: bool


def feature_table(plan):
    cases = [case for case in CASES if case.feature in plan.features]
    columns = [name for name in plan.interfaces if any(name in case.interfaces for case in cases)]
    if not columns:
        return
    unit = "CPU time of all the processes (but elapsed time for a restart)" if plan.by_cpu else "elapsed time"
    yield f"\nMedian {unit} in ms, at the size given → at {GROWTH} times that, and the growth."
    yield "A row is about 100 bytes of JSON.\n"
    yield from header("Feature", *(INTERFACES[name] for name in columns))
    with Stage() as stage:
        for case in cases:
            if set(case.interfaces) & set(columns):
                cells = [
                    _cell(plan, stage, case, name) if name in case.interfaces else "" for name in columns
                ]
                yield row(case.label.format(_usual_size(plan, case)), *cells)


def typescript_table(plan):
    cases = [case for case in typescript.CASES if case.feature in plan.features]
    if not cases or TYPESCRIPT not in plan.interfaces:
        return
    yield "\nThe TypeScript client, at the same two sizes.\n"
    yield from header("Feature", "Client, TypeScript")
    with Stage() as stage:
        for case in cases:
            yield row(case.label.format(_usual_size(plan, case)), _cell(plan, stage, case, TYPESCRIPT))


def posting_table(plan):
    names = [name for name in posting.SDKS if name in plan.interfaces]
    if not names or "post" not in plan.features:
        return
    yield f"\nMedian elapsed time in ms, at the size given → at {GROWTH} times that, and the growth."
    yield "Each app is a process of its own.\n"
    yield from header("Job", *(posting.SDKS[name] for name in names))
    with Stage(eventBufferSize=posting.RETAINED) as stage:
        for name in names:
            posting.launch(stage, name)
        for label, usual, rows in posting.JOBS:
            size, job = 1 if plan.is_tiny else usual, partial(posting.post, rows=rows)
            cells = [_growth(plan, time.perf_counter, partial(job, stage, name), size) for name in names]
            yield row(label.format(f"{size:,}"), *cells)


def inspector_table(plan):
    cases = [case for case in inspector.CASES if case.feature in plan.features]
    if not cases or INSPECTOR not in plan.interfaces:
        return
    # `make test` has no Playwright.
    from tests.inspector.chromium import chromium

    yield "\nThe inspector, in elapsed time from loading its page to the first paint of a panel's data.\n"
    yield from header("Panel", "Chromium, unless it says")
    elapsed = plan._replace(by_cpu=False)
    with chromium() as browser, Stage() as stage:
        for case in cases:
            yield row(case.label.format(_usual_size(plan, case)), _cell(elapsed, stage, case, browser))


def scaling_table(plan):
    settings = [setting for setting in SETTINGS if plan.features & set(setting.features)]
    if not settings or SCALING not in plan.interfaces:
        return
    unit = "CPU time of the daemon" if HAS_CPU_CLOCKS else "elapsed time"
    yield f"\nMedian {unit} in ms, for the same job by RPC in a small and in a large setting.\n"
    yield from header("Setting", "Job", "Small", "Large", "Ratio")
    for setting in settings:
        yield from _setting_rows(plan, setting)


def _usual_size(plan, case):
    return 1 if plan.is_tiny else case.size


def _cell(plan, stage, case, interface):
    # A restarted daemon may be no child of this process, so its CPU time cannot be counted.
    by_cpu = plan.by_cpu and case.feature != "restart"
    clock = partial(cpu_of_all, stage.processes) if by_cpu else time.perf_counter
    with stage.scene():
        return _growth(plan, clock, partial(case.build, stage, interface), _usual_size(plan, case))


def _growth(plan, clock, build, size):
    trials = [build(Random(plan.seed), each) for each in (size, size * GROWTH)]
    usual, grown = medians([(clock, trial) for trial in trials], plan.effort)
    return f"{as_ms(usual)} → {as_ms(grown)} (×{grown / usual:.1f})"


def _setting_rows(plan, setting):
    sizes = setting.small, max(setting.small, setting.large // _TINY_SHARE) if plan.is_tiny else setting.large
    configs = [{"eventBufferSize": size} if setting.holds_events else {} for size in sizes]
    label = setting.label.format("{:,} → {:,}".format(*sizes))
    with Stage(**configs[0]) as small, Stage(**configs[1]) as large:
        stages = small, large
        jobs = [
            setting.build(stage, Random(plan.seed), size) for stage, size in zip(stages, sizes, strict=True)
        ]
        clocks = [
            partial(cpu_of, each.daemon.process) if HAS_CPU_CLOCKS else time.perf_counter for each in stages
        ]
        for feature, job in jobs[0]:
            if feature in plan.features:
                trials = [each[feature, job] for each in jobs]
                before, after = medians(list(zip(clocks, trials, strict=True)), plan.effort)
                yield row(label, job, as_ms(before), as_ms(after), f"×{after / before:.1f}")
                label = ""


def as_ms(seconds):
    return f"{float(f'{seconds * 1000:.2g}'):,g}"


def header(*titles):
    return row(*titles), row(*["---"] * len(titles))


def row(*cells):
    return f"| {' | '.join(cells)} |"
