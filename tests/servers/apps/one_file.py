"""A script that uvicorn imports again, so that its lines run twice in one process."""

import os

import uvicorn
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route

from appduct.app import App

app = App("api")
app.register_tool("module", "Which copy answers.", lambda: __name__)
app.connect()
api = Starlette(routes=[Route("/pid", lambda request: PlainTextResponse(str(os.getpid())))])

if __name__ == "__main__":
    uvicorn.run("one_file:api", port=int(os.environ["PORT"]), reload="RELOAD" in os.environ)
