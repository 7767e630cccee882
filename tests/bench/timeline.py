"""The timeline, as a trial at a given size through a given interface."""

from functools import partial

from tests.bench import inputs
from tests.bench.callers import CALLERS, Rpc
from tests.bench.timing import Trial

_OF_A_CALL = ["act", "log", "acted"]


def make_calls(stage, app, random, count):
    """Each logs a line and posts an event. Returns the names of the entries that this makes."""

    def act(args):
        app.log("info", "Acting")
        app.post_event("acted", args)

    app.register_event("acted", "The tool has run.")
    app.register_tool(name="act", description="Logs and posts.", input_schema={"type": "object"}, handler=act)
    assert app.flush()
    for _ in range(count):
        Rpc(stage, app).call("act", inputs.rows(random, 1))
        assert app.flush()
    return _OF_A_CALL * count


def read(stage, interface, random, size):
    app = stage.app()
    names = make_calls(stage, app, random, size)
    return Trial(partial(CALLERS[interface](stage, app).timeline, len(names)), names)
