"""`appduct doctor` on what create-vite writes, from a new project to a page that hangs."""

import json
import os
import signal

from tests.cli.running import appduct
from tests.servers.running import free_port
from tests.setups.projects import place, running  # noqa: F401
from tests.setups.test_init_scaffolds import fetch
from tests.support.daemon import eventually
from tests.support.environments import run

HANG = "setTimeout(() => { for (const end = Date.now() + 60_000; Date.now() < end; ); }, 100); 1"


def test_it_names_each_next_step(place, state_dir):  # noqa: F811
    run("npx", "--yes", "create-vite@latest", "shop", "--template", "react-ts", "--no-interactive", cwd=place)
    project, port = place / "shop", free_port()

    def says(code, text):
        outcome = appduct("doctor", cwd=project)
        print(outcome.out)
        return outcome.code == code and text in outcome.out

    assert says(69, "The npm package is not in package.json.")
    run("appduct", "init", "--yes", cwd=project)
    assert says(71, "Start the dev server with `npm run dev`")
    assert not (state_dir / "daemon.sock").exists()
    with running("npx", "--no", "--", "vite", "--port", str(port), cwd=project, until=f":{port}"):
        fetch(url := f"http://localhost:{port}/")
        eventually(lambda: says(71, "Open the app in a browser"))
        server = appduct("sessions", "ls", "--json").data[0]["pid"]
        os.kill(server, signal.SIGSTOP)
        try:
            assert says(72, "shop-server is connected, and does not answer.")
        finally:
            os.kill(server, signal.SIGCONT)
        # Not `appduct open`, whose page goes past the dev server's relay.
        browser = [
            "chromium",
            "--headless",
            "--remote-debugging-port=0",
            f"--user-data-dir={place / 'profile'}",
        ]
        browser += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        with running(*browser, *["--no-sandbox"] * (os.geteuid() == 0), url, cwd=place, until="DevTools"):
            eventually(lambda: says(0, "shop is connected and answers"), 120)
            assert appduct("timeline", "shop", "--json").out.count('"kind":"call"') == 0
            eventually(
                lambda: appduct("tools", "call", "evaluate", "--input", json.dumps({"code": HANG})).code == 0
            )
            eventually(lambda: says(72, "shop is connected, and does not answer."))
        eventually(lambda: says(71, "No app of this project is connected. shop"))
