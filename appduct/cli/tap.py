"""`twistd appduct-cli`: the same commands, for a host that only runs twistd plugins."""

import sys
from collections.abc import Sequence
from typing import NoReturn

from twisted.python import usage

from appduct.cli import main


class Options(usage.Options):
    words: Sequence[str] = ()

    def parseOptions(self, options: Sequence[str] | None = None) -> None:
        self.words = options or ()


def makeService(options: Options) -> NoReturn:
    # Any later, twistd would have turned stdout into log lines.
    sys.exit(main(options.words))
