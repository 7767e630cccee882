"""What the Python SDK costs an app as it starts. Each run is a new process, which times itself."""

import json
import statistics
import subprocess
import sys

from tests.bench.stage import Stage
from tests.bench.tables import header, row
from tests.support.daemon import PATIENCE_SECONDS

STARTUP = "startup"

_TOOLS = 50
_PROGRAM = """
import sys, time
clock, state_dir, tools = getattr(time, sys.argv[1]), sys.argv[2], int(sys.argv[3])
spent, began = {}, clock()

def lap(label, count=1):
    global began
    spent[label] = (clock() - began) / count
    began = clock()

from appduct.app import App
lap("Import the SDK")
app = App("startup")
app.connect(state_dir=state_dir)
lap("Connect")

def add_item(sku: str, quantity: int = 1) -> str:
    "Adds an item."

for number in range(tools):
    app.tool(name=f"typed_{number}")(add_item)
lap("Declare a tool from its signature", tools)

def declare(number):
    fields = {f"field_{number}_{each}": {"type": "string", "description": "A field."} for each in range(4)}
    schema = {"type": "object", "properties": fields, "required": list(fields)}
    app.register_tool(f"raw_{number}", "Does nothing.", lambda args: None, input_schema=schema)

declare(0)
lap("Declare the first tool with a JSON Schema")
for number in range(1, tools):
    declare(number)
lap("Declare another", tools - 1)

import json
assert app.flush()
print(json.dumps(spent))
"""


def startup_table(plan):
    if STARTUP not in plan.interfaces:
        return
    yield f"\nA Python app's start. Median {'CPU' if plan.by_cpu else 'elapsed'} time in ms.\n"
    yield from header("Step", "Python SDK")
    with Stage() as stage:
        runs = [_run(plan, stage) for _ in range(1 if plan.is_tiny else 15)]
    for label in runs[0]:
        yield row(label, f"{statistics.median(run[label] for run in runs) * 1000:.3g}")


def _run(plan, stage):
    clock = "process_time" if plan.by_cpu else "perf_counter"
    command = [sys.executable, "-c", _PROGRAM, clock, stage.state_dir, str(_TOOLS)]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, timeout=PATIENCE_SECONDS).stdout
    assert stage.session("startup")["toolCount"] == 2 * _TOOLS
    return json.loads(printed)
