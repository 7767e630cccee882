"""Each plugin, on a new project of each version that it serves. The newest of them need Node 22 or later."""

import os
import re
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from tests.servers.running import free_port, in_its_own_group
from tests.setups import starters
from tests.support.daemon import RpcError
from tests.support.environments import ROOT

QUIET = {f"{name}_TELEMETRY_DISABLED": "1" for name in ["NEXT", "NUXT", "ASTRO"]} | {"NO_COLOR": "1"}
TOOLS = """import { registerTool } from "appduct";
registerTool({ name: "kept", description: "PLANTED", handler: () => console.warn("low stock") });
registerTool({ name: "deleted", description: "PLANTED", handler: () => "PLANTED" });
"""
TOOLS_FILE = """import { registerTool } from "appduct";
registerTool({ name: "filed", description: "A tool.", handler: () => 7 });
"""

STARTERS = {
    "vite5": starters.vite("5"),
    "vite6": starters.vite("6"),
    "vite7": starters.vite("7"),
    "vite8": starters.vite("latest"),
    "sveltekit": starters.SVELTEKIT,
    "nuxt": starters.NUXT,
    "astro": starters.ASTRO,
    "router": starters.REACT_ROUTER,
    **{f"next{version}": starters.next_js(version) for version in ["15.0", "15.3", "15.5", "16.0", "16"]},
}


class Project:
    def __init__(self, name, starter, parent, archive):
        self.name, self.starter, self.root = name, starter, parent / "shop"
        if starter.scaffold:
            self.run(f"npx --yes {starter.scaffold}", cwd=parent)
        for path, text in starter.files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(text)
        self.run(f"npm install --prefer-offline --ignore-scripts --no-audit --no-fund {archive}")
        (self.config,) = self.root.glob(starter.config)
        self.pages = [self.root / starter.page, *self.root.glob("pages/old.tsx")]
        self.originals = {path: path.read_text() for path in [self.config, *self.pages]}

    def flags(self, bundler):
        default = "turbopack" if self.name.startswith("next16") else "webpack"
        return f" --{bundler}" if bundler not in (default, "vite") else ""

    def restore(self):
        for path, text in self.originals.items():
            path.write_text(text)
        (self.root / "appduct.tools.js").unlink(missing_ok=True)

    def add_plugin(self):
        old, new = self.starter.plug
        assert old in self.originals[self.config]
        self.config.write_text(self.starter.imports + self.originals[self.config].replace(old, new, 1))

    def write_script(self, script, pages=None):
        before, after = self.starter.script
        for page in pages or self.pages:
            page.write_text(before + script + after + self.originals[page])

    def environment(self):
        path = f"{self.root}/node_modules/.bin{os.pathsep}{os.environ['PATH']}"
        return {key: value for key, value in os.environ.items() if key != "CI"} | QUIET | {"PATH": path}

    def run(self, command, cwd=None):
        options = {"cwd": cwd or self.root, "env": self.environment(), "stdin": subprocess.DEVNULL}
        done = subprocess.run(command.split(), capture_output=True, text=True, timeout=600, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    def build(self, bundler):
        """The text of each file that a browser runs or shows."""
        output = self.root / self.starter.output
        shutil.rmtree(output, ignore_errors=True)
        print(self.run(self.starter.build + self.flags(bundler)))
        return [path.read_text() for path in output.rglob("*") if path.suffix in (".js", ".css", ".html")]

    @contextmanager
    def serve(self, bundler):
        port = free_port()
        command = (self.starter.dev.format(port=port) + self.flags(bundler)).split()

        def is_listening():
            assert server.poll() is None
            try:
                socket.create_connection(("localhost", port)).close()
            except OSError:
                return False
            return True

        with in_its_own_group(command, cwd=self.root, env=self.environment()) as server:
            wait_for(is_listening, True)
            yield f"http://localhost:{port}"


def wait_for(look, wanted, pause=0.2):
    deadline = time.monotonic() + 90
    while (seen := look()) != wanted:
        assert time.monotonic() < deadline, f"{seen!r} is not {wanted!r}"
        time.sleep(pause)


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    directory = tmp_path_factory.mktemp("archive")
    subprocess.run(["node", ROOT / "sdk/js/scripts/pack.mjs", directory], check=True)
    return next(directory.iterdir())


@pytest.fixture(scope="module")
def installed(request, tmp_path_factory, archive):
    parent = tmp_path_factory.mktemp(request.param)
    return Project(request.param, STARTERS[request.param], parent, archive)


@pytest.fixture
def project(installed):
    installed.restore()
    return installed


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.set_default_timeout(120_000)
        page.on("console", lambda message: print("page:", message.text))
        page.on("pageerror", lambda error: print("page:", error))
        yield page
        browser.close()


def each_bundler(*left_out):
    cases = [
        (name, bundler)
        for name in STARTERS
        for bundler in (["webpack", "turbopack"] if name.startswith("next") else ["vite"])
    ]
    kept = [case for case in cases if case not in left_out]
    return pytest.mark.parametrize(("installed", "bundler"), kept, indirect=["installed"], scope="module")


@each_bundler()
def test_a_page_connects_and_loses_a_deleted_tool(project, bundler, daemon, page):
    def call(name):
        try:
            return daemon.call("tools.call", name=name, args={})
        except RpcError as error:
            return {"result": error.type}

    def save_and_call(file):
        # A page misses an edit that is made before it has subscribed to them.
        file.write_text(file.read_text() + "\n")
        return call("deleted")["result"]

    project.add_plugin()
    project.write_script(TOOLS)
    (project.root / "appduct.tools.js").write_text(TOOLS_FILE)
    with project.serve(bundler) as origin:
        for file, path in zip(project.pages, ["/", "/old"], strict=False):
            page.goto(origin + path)
            wait_for(lambda: [call("deleted")["result"], call("filed")["result"]], ["PLANTED", 7])
            wait_for(lambda: re.search("Hello|Welcome|Vite", str(call("screen"))) is not None, True)
            line = 2 + project.starter.script[0].count("\n")
            # Astro's source map for a script does not lead back to the page's lines.
            place = f"{file.relative_to(project.root)}:" + ("" if project.name == "astro" else f"{line}:")
            assert place in str(call("kept")["problems"])

            project.write_script(TOOLS.rpartition("registerTool")[0], [file])
            wait_for(lambda file=file: save_and_call(file), "tool_not_found", pause=2)
            wait_for(lambda: call("kept")["result"], None)
            project.write_script("", [file])
            wait_for(lambda: call("kept")["result"], "tool_not_found")


# It has no such build.
@each_bundler(("next15.0", "turbopack"))
def test_a_build_is_as_without_the_plugin_and_holds_no_tool(project, bundler):
    def sizes(texts):
        # Most frameworks put the time, or a random id, in each build.
        return sorted(map(len, texts))

    alone = project.build(bundler)
    project.add_plugin()
    assert sizes(project.build(bundler)) == sizes(alone) != []
    project.write_script(TOOLS)
    assert re.findall("PLANTED|low stock|session_claim", "".join(project.build(bundler))) == []


def test_an_older_next_js_works_and_names_the_relay(tmp_path, archive, daemon, page, capfd):
    starter = starters.next_js("14")
    project = Project("next14", starter, tmp_path, archive)
    project.add_plugin()
    with project.serve("webpack") as origin:
        page.goto(origin + "/old")
        page.get_by_text("Hello world!").wait_for()
    assert re.search(r"Next.js 15 or later, and this is 14.*appduct relay", capfd.readouterr().err)
    assert daemon.call("sessions.list") == []
    project.write_script(TOOLS)
    assert "PLANTED" not in "".join(project.build("webpack"))
