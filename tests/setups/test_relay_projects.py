"""New projects, set up as docs/2-guides/relay.md says, up to a first `screen`. Needs Node 22 or later."""

import json
import re
import socket
import sys
from contextlib import contextmanager

import pytest

from appduct import javascript
from appduct.state.directory import StateDir
from tests.relay.running import browser_at, page_session, relay_in
from tests.servers.running import free_port, in_its_own_group
from tests.support.daemon import BIN, eventually
from tests.support.environments import ROOT, run
from tests.support.javascript import give_the_built_package

PAGE = (ROOT / "docs/2-guides/relay.md").read_text()
TOOL = """
import { registerTool } from "appduct";
registerTool({ name: "bundled", description: "In the app's bundle.", handler: () => "from the bundle" });
"""
FAULT = 'if (typeof window === "object") setTimeout(function planted() { throw new Error("Planted"); });\n'


@pytest.fixture(autouse=True)
def _setting(daemon, state_dir, monkeypatch):
    give_the_built_package(state_dir)
    monkeypatch.setenv("NG_CLI_ANALYTICS", "false")
    monkeypatch.setenv("NEXT_TELEMETRY_DISABLED", "1")


def recipe(heading, relay):
    block = re.search(rf"\*\*{re.escape(heading)}.*?```\w+\n(.*?)\n```", PAGE, re.DOTALL)[1]
    return block.replace("127.0.0.1:7357", relay.address)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


@contextmanager
def serving(project, *command):
    def is_listening():
        assert server.poll() is None
        with socket.socket() as caller:
            return caller.connect_ex(("127.0.0.1", port)) == 0

    port = free_port()
    with in_its_own_group([*command, str(port)], cwd=project) as server:
        eventually(is_listening, 300)
        yield f"http://127.0.0.1:{port}/"


def check_the_page(daemon, url, text, source):
    def call(name):
        return daemon.call("tools.call", selector="shop", name=name, args={})["result"]

    def faults():
        logs = daemon.call("logs.since", selector="shop", cursor=0)["logs"]
        return [each for each in logs if "Planted" in each["message"]]

    with browser_at(url):
        page_session(daemon, "shop", 300)
        fault = eventually(faults, 60)[0]
        assert source in fault["stack"][0], fault
        eventually(lambda: text in str(call("screen")))
        assert call("bundled") == "from the bundle"
        assert [each["alias"] for each in daemon.call("sessions.list")] == ["shop"]


def check_the_build(output, relay):
    files = [file for file in output.rglob("*") if file.suffix in (".html", ".js")]
    assert any(file.suffix == ".html" for file in files)
    assert not [file for file in files if re.search(f"{relay.address}|appduct-js-live", file.read_text())]


def install(project, *packages):
    run("npm", "install", "--no-audit", "--no-fund", javascript.archive(StateDir()), *packages, cwd=project)


def test_angular(daemon, tmp_path):
    run("npx", "--yes", "@angular/cli", "new", "shop", "--defaults", "--skip-git", cwd=tmp_path)
    project = tmp_path / "shop"
    install(project)
    edit(project / "src/main.ts", "\nbootstrapApplication(", f"{TOOL}{FAULT}\nbootstrapApplication(")
    with relay_in(project) as relay:
        index = (project / "src/index.html").read_text()
        (project / "src/index.dev.html").write_text(index.replace("<head>", f"<head>{relay.tag}"))
        edit(project / "angular.json", '"development": {', f'"development": {{{recipe("Angular", relay)},')
        with serving(project, "npx", "ng", "serve", "--host", "127.0.0.1", "--port") as url:
            check_the_page(daemon, url, "Hello, shop", "src/main.ts:7:")
    run("npx", "ng", "build", cwd=project)
    check_the_build(project / "dist", relay)


def test_webpack(daemon, tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "package.json").write_text(json.dumps({"name": "shop", "private": True}))
    install(tmp_path, "webpack", "webpack-cli", "webpack-dev-server", "html-webpack-plugin")
    (tmp_path / "webpack.config.js").write_text('exports.plugins = [new (require("html-webpack-plugin"))()];')
    (tmp_path / "src/index.js").write_text(f'{TOOL}{FAULT}document.body.append("Hello, shop");')
    with relay_in(tmp_path) as relay:
        (tmp_path / "src/index.ejs").write_text(
            f"<!doctype html><head>{recipe('webpack', relay)}</head><body>"
        )
        words = "--mode", "development", "--no-client-overlay", "--host", "127.0.0.1", "--port"
        with serving(tmp_path, "npx", "webpack", "serve", *words) as url:
            check_the_page(daemon, url, "Hello, shop", "src/index.js:")
    run("npx", "webpack", "--mode", "production", cwd=tmp_path)
    check_the_build(tmp_path / "dist", relay)


def test_next_14(daemon, tmp_path):
    choices = [
        "--js",
        "--app",
        "--no-src-dir",
        "--no-tailwind",
        "--no-eslint",
        "--use-npm",
        "--import-alias",
        "@/*",
    ]
    run("npx", "--yes", "create-next-app@14", "shop", *choices, cwd=tmp_path)
    project = tmp_path / "shop"
    install(project)
    page = f'"use client";{TOOL}{FAULT}export default function Page() {{ return <h1>Hello, shop</h1>; }}'
    (project / "app/page.js").write_text(page)
    with relay_in(project) as relay:
        edit(project / "app/layout.js", "<body", f"<head>{recipe('Next.js', relay)}</head><body")
        with serving(project, "npx", "next", "dev", "--hostname", "127.0.0.1", "--port") as url:
            check_the_page(daemon, url, "Hello, shop", "app/page.js:")
    run("npx", "next", "build", cwd=project)
    check_the_build(project / ".next/server", relay)


def test_django_in_a_browser_that_appduct_opens(daemon, tmp_path):
    run(BIN / "django-admin", "startproject", "shop", cwd=tmp_path)
    project = tmp_path / "shop"
    with (project / "shop/settings.py").open("a") as settings:
        settings.write('INTERNAL_IPS = ["127.0.0.1"]\nTEMPLATES[0]["DIRS"] = [BASE_DIR]\n')
        settings.write(
            'TEMPLATES[0]["OPTIONS"]["context_processors"] += ["django.template.context_processors.debug"]\n'
        )
    with (project / "shop/urls.py").open("a") as urls:
        urls.write("from django.shortcuts import render\n")
        urls.write('urlpatterns += [path("", lambda request: render(request, "index.html"))]\n')
    with relay_in(project) as relay, serving(project, sys.executable, "manage.py", "runserver") as url:
        (project / "index.html").write_text(f"<head>{recipe('Django', relay)}</head><h1>Hello, shop</h1>")
        with in_its_own_group([BIN / "appduct", "open", url, "--headless"]):
            page_session(daemon, "web")
            assert "Hello, shop" in run(BIN / "appduct", "tools", "call", "screen")
