"""What each framework's app shares. A test edits VERSION."""

import logging
import os

from appduct.app import App

VERSION = "first"

app = App("api")
app.observe()


@app.tool
def version() -> str:
    """Which code runs."""
    return VERSION


@app.tool
def pid() -> int:
    """Which process runs it."""
    return os.getpid()


def price(order):
    logging.getLogger("shop").warning("pricing")
    return order["zip"]


app.connect(alias=os.environ.get("ALIAS"))
