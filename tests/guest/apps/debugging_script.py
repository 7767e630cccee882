"""Has debug logs and a seeded generator before it connects, and makes requests."""

import logging
import os
import random
import urllib.error
import urllib.request

CASE = {"command": "-X dev {file}", "status": 3, "steps": ["/orders", "/broken"], "logs": ["It answered 502"]}


def main():
    logging.basicConfig(level=logging.DEBUG)
    random.seed(1)
    from guest import step

    for path in "/orders", "/broken":
        step(path)
        try:
            urllib.request.urlopen(os.environ["UPSTREAM_URL"] + path, str(random.random()).encode()).close()
        except urllib.error.HTTPError as error:
            with error:
                logging.error("It answered %s", error.code)
    return 3


raise SystemExit(main())
