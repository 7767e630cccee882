"""A link from this machine's daemon, which is started if there is none."""

import json
import os
from contextlib import closing

from appduct.control.locator import Locator
from appduct.control.messages import Params
from appduct.protocol.link import deep_link


def local_link(state_dir: str | os.PathLike[str] | None, alias: str | None) -> str:
    params: Params = {"addressOverride": "127.0.0.1"}
    if alias is not None:
        params["alias"] = alias
    with closing(Locator(state_dir).connect()) as connection:
        link = json.loads(connection.request("link.create", params))
    return deep_link("appduct", link["deepLinkPayload"], link["pin"])
