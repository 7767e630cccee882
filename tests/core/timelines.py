"""Apps that log and answer as our SDKs do, and a timeline in a few words."""

from tests.core.test_relaunches import launch


class Launch:
    """One run, which keeps its own count of what it has posted."""

    def __init__(self, world, run="r1", alias=None, claim=None, **app):
        self.world, self.events, self.logs = world, 0, 0
        self.app = launch(world, run, alias, claim, **app)

    def post(self, *names, **fields):
        events = [{"name": name, "ts": 1, **fields} for name in names]
        self.app.send("event_batch", first=self.events + 1, events=events)
        self.events += len(names)
        return self

    def log(self, message, level="info", **fields):
        self.logs += 1
        log = {"name": "console", "ts": 1, "level": level, "message": message, "after": self.events}
        self.app.send("log_batch", first=self.logs, logs=[log | fields])
        return self

    def call(self, **params):
        """Returns a function that begins the handler. That returns one that answers."""
        self.world.rpc.send("tools.call", **({"selector": self.app.id, "name": "work", "args": {}} | params))
        call_id = self.app.socket.frames[-1]["id"]

        def begin():
            began = {"id": call_id, "after": self.events, "logs_after": self.logs}

            def answer(result=None, error=None):
                if error:
                    self.app.send("tool_error", error={"type": "tool_execution_error", **error}, **began)
                else:
                    self.app.send("tool_result", result=result, **began)

            return answer

        return begin


def word(entry):
    match entry:
        case {"kind": "call"}:
            return f"{entry['name']}#{entry['seq']}:{entry.get('outcome', 'running')}"
        case {"kind": "event"}:
            return entry["name"]
        case {"kind": "log"}:
            return entry["message"]
        case {"kind": "relaunch"}:
            return f"run{entry['run']}"
        case {"reason": "dropped"}:
            return f"-{entry.get('dropped', '?')}{entry['of'][0]}"
    return entry["reason"]


def words(page):
    return " ".join(map(word, page["entries"]))


def read(world, **params):
    return world.call("timeline.read", **params)


class Reader:
    def __init__(self, world, **params):
        self.world, self.params = world, params

    def read(self, **params):
        self.page = read(self.world, **self.params, **params)
        self.params["cursor"] = self.page["cursor"]
        return words(self.page)
