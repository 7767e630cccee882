"""A WSGI app that is loaded once, and then forked into two workers."""

import logging

from guest import step

CASE = {
    "command": "-W ignore::DeprecationWarning -m gunicorn gunicorn_server:site"
    " --preload --workers 2 --bind fd://{fd} --log-level warning",
    "visits": ["/", "/cart"],
    "signal": "SIGTERM",
    "steps": ["/", "/cart"],
    "logs": ["serving /cart"],
}


def site(environ, start_response):
    step(environ["PATH_INFO"])
    logging.warning("serving %s", environ["PATH_INFO"])
    start_response("200 OK", [("Content-Type", "text/plain")])
    return [environ["PATH_INFO"].encode()]
