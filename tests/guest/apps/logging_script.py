"""Logs before and after `basicConfig`, through a mask, and to nobody."""

import logging
import re
import sys

import guest  # noqa: F401

CASE = {"logs": ["to the last resort", "card ****"]}


class Costly:
    def __str__(self):
        print("formatted")
        return "costly"


class Numbering(logging.Formatter):
    count = 0

    def format(self, record):
        self.count += 1
        return f"{self.count}. {super().format(record)}"


def mask(record):
    record.msg, record.args = re.sub(r"\d{16}", "****", record.getMessage()), ()
    return True


logging.getLogger("cart").warning("to the last resort")
library = logging.getLogger("library")
library.addHandler(logging.NullHandler())
library.error("%s", Costly())
logging.basicConfig(level=logging.DEBUG, stream=sys.stdout, format="configured: %(message)s")
logging.root.handlers[0].addFilter(mask)
logging.root.handlers[0].addFilter(lambda record: print(sorted(vars(record))) is None)
logging.info("card %s", "4242" * 4)
logging.root.handlers[0].setFormatter(Numbering())
logging.info("numbered")
