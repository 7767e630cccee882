"""Flask under gunicorn, imported after `observe`, and a view that raises."""

import guest

# isort: split
from flask import Flask

CASE = {
    "command": "-m gunicorn flask_server:site --bind fd://{fd} --log-level warning",
    "visits": ["/", "/broken", "/missing/page"],
    "signal": "SIGTERM",
    "steps": ["", "broken"],
    "logs": ["KeyError: 'broken'"],
    "is_slow": True,
}

site = Flask(__name__)


@site.get("/")
@site.get("/<name>")
def page(name=""):
    guest.step(name)
    return {"": "home"}[name]
