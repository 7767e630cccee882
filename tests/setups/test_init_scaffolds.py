"""From what a framework's scaffolder writes today to a first `screen`, with `appduct init --yes` alone."""

import json
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from tests.cli.running import appduct
from tests.pairing.checks import write
from tests.servers.running import free_port
from tests.setups import starters
from tests.setups.projects import place, running  # noqa: F401
from tests.support.daemon import eventually
from tests.support.environments import ROOT, run

PAGES = {
    "vite": (starters.vite("latest", "react-ts"), "Count is 0"),
    "sveltekit": (starters.SVELTEKIT, "Welcome to SvelteKit"),
    "next": (starters.next_js("latest"), "Hello world"),
    "next15": (starters.next_js("15"), "Hello world"),
    "nuxt": (starters.NUXT, "Hello world"),
    "astro": (starters.ASTRO, "Hello world"),
}


def set_up(project):
    assert "It was left alone" not in run("appduct", "init", "--yes", cwd=project)
    assert appduct("init", "--json", cwd=project).data["changes"] == []


def fetch(url, **headers):
    def answer():
        try:
            return build_opener(ProxyHandler({})).open(Request(url, headers=headers), timeout=300).read()
        except OSError:
            return None

    return eventually(answer, 300)


def wait_for_screen(text):
    eventually(lambda: text.lower() in appduct("tools", "call", "screen").out.lower(), 120)


def look(project, dev, text):
    port = free_port()
    url = f"http://localhost:{port}/"
    with running("npx", "--no", "--", *dev.format(port=port).split(), cwd=project, until=f":{port}"):
        fetch(url)
        with running(
            "appduct", "open", url, "--headless", "--timeout", "180000", cwd=project, until="Opened"
        ):
            wait_for_screen(text)


@pytest.mark.parametrize("name", PAGES)
def test_a_new_web_project(place, name):  # noqa: F811
    starter, text = PAGES[name]
    if starter.scaffold:
        run("npx", "--yes", *starter.scaffold.split(), cwd=place)
    write(place / "shop", starter.files)
    set_up(place / "shop")
    look(place / "shop", starter.dev, text)
    # These two builds check the config's types as well.
    if name in ("vite", "next"):
        run("npm", "run", "build", cwd=place / "shop")


@pytest.mark.parametrize(
    ("version", "config"),
    [
        ("5", {"vite.config.ts": "export default {}"}),
        ("latest", {"vite.config.ts": "export default {}"}),
        ("latest", {"vite.config.js": "module.exports = () => ({})"}),
        ("latest", {}),
    ],
)
def test_a_vite_project_that_is_not_an_es_module(place, version, config):  # noqa: F811
    manifest = {"devDependencies": {"vite": version}}
    write(place, {"package.json": manifest, "index.html": "<h1>A plain shop</h1>", **config})
    set_up(place)
    look(place, "vite --port {port}", "A plain shop")


def test_a_new_expo_project_on_the_stand_in(place):  # noqa: F811
    # The template that create-expo-app unpacks. The scaffolder itself also asks Expo's own servers.
    packed = run("npm", "pack", "--silent", "expo-template-blank@latest", cwd=place).strip()
    run("tar", "xzf", packed, cwd=place)
    project, port = place / "package", free_port()
    set_up(project)
    expo = "npx", "expo", "start", "--localhost", "--port", str(port), "--max-workers", "1"
    with running(*expo, cwd=project, until=f":{port}"):
        headers = {"expo-platform": "android", "accept": "application/expo+json"}
        bundle = json.loads(fetch(f"http://localhost:{port}", **headers))["launchAsset"]["url"]
        fetch(bundle)
        with running("node", "test/support/android.cjs", bundle, cwd=ROOT / "sdk/js", until=""):
            wait_for_screen("Open up App.js")
