"""`appduct doctor` with no artifact. tests/setups/test_doctor.py has a real Vite project, and a real page."""

import io
import json
import os
import shutil
import signal
import socket
import tarfile
from contextlib import suppress

import pytest

from appduct import __version__, javascript
from appduct.app import App
from appduct.control import messages
from appduct.doctor.checkup import check_set_up
from appduct.doctor.checkup import daemon as daemon_checks
from appduct.doctor.checkup.report import Report
from appduct.protocol.errors import AppductError
from appduct.state.directory import StateDir
from tests.cli.running import appduct
from tests.support.daemon import BIN, RpcError, write_config
from tests.support.raw_app import tool

ARCHIVE = ".appduct/appduct-1.tgz"
CONFIG = 'import appduct from "appduct/vite";\r\nexport default { plugins: [appduct()] };'


def write(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(content if isinstance(content, str) else json.dumps(content))


def manifest(**packages):
    return {"package.json": {"scripts": {"dev": "vite"}, "devDependencies": packages}}


def mcp(command):
    return {".mcp.json": f'// Ours.\n{{"mcpServers": {{"appduct": {{"command": {json.dumps(command)},}}}}}}'}


@pytest.fixture
def project(tmp_path, state_dir, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(BIN), prepend=os.pathsep)
    for name in "VIRTUAL_ENV", "APPDUCT":
        monkeypatch.delenv(name, raising=False)
    (directory := tmp_path.resolve() / "shop").mkdir()
    return directory


@pytest.fixture
def vite(project):
    """As `init` leaves it."""
    installed = {
        "node_modules/appduct/package.json": {"version": __version__},
        "node_modules/appduct/a.js": "1",
    }
    write(project, manifest(vite="^8", appduct=f"file:./{ARCHIVE}") | installed | mcp("appduct"))
    write(project, {"vite.config.ts": CONFIG, ARCHIVE: ""})
    with tarfile.open(project / ARCHIVE, "w:gz") as archive:
        member = tarfile.TarInfo("package/a.js")
        member.size = 1
        archive.addfile(member, io.BytesIO(b"1"))
    return project


def findings(directory):
    report = Report(lambda finding: None)
    with suppress(AppductError):
        check_set_up(StateDir(), directory, report)
    return report.findings


def verdict(directory):
    last = findings(directory)[-1]
    return f"{last.check} {last.status}: {last.message} {last.mend}"


def warnings(directory):
    return [finding.message for finding in findings(directory) if finding.status == "warning"]


def open_page(daemon, raw_app, directory):
    app = {"project": str(directory), "name": "dev-server:shop"}
    return raw_app(daemon, app=app).claim(device_model="shop").declare([tool("screen")])


def test_the_command_names_the_first_fault_and_changes_nothing(vite, state_dir):
    write(vite, {"vite.config.ts": "export default {};"} | mcp("no-such-command"))
    before = sorted(path for root in (vite, state_dir) for path in root.rglob("*"))
    code, out, err = appduct("doctor", cwd=vite)
    assert (code, err) == (69, "")
    assert out.splitlines()[-2] == "failed   The plugin is not in vite.config.ts."
    assert 'add `import appduct from "appduct/vite"`' in out.splitlines()[-1]
    error = appduct("doctor", "--json", cwd=vite).error
    assert [each["status"] for each in error["details"]["findings"]] == ["ok"] * 4 + ["failed"]
    assert error["type"] == "setup_error" and "`appduct init --yes`" in error["message"]
    assert sorted(path for root in (vite, state_dir) for path in root.rglob("*")) == before


def test_a_whole_set_up_passes_from_any_directory_in_it(vite, daemon, raw_app):
    open_page(daemon, raw_app, vite)
    (vite / "src").mkdir()
    found = appduct("doctor", "--json", cwd=vite / "src").data["findings"]
    checks = ["config", "daemon", "project", "package", "plugin", "mcp", "answer"]
    assert [(each["check"], each["status"]) for each in found] == [(check, "ok") for check in checks]


def test_an_assertion_with_no_artifact_never_passes():
    assert appduct("doctor", "--assert-absent").code == 64


@pytest.mark.parametrize(
    ("files", "start", "mend"),
    [
        ({}, "app failed: No app of this project", "`npm run dev`"),
        ({"pnpm-lock.yaml": ""}, "app failed", "`pnpm run dev`"),
        ({"package.json": "{"}, "project failed", "package.json is not valid JSON"),
        (manifest(vite="^8", appduct="file:gone.tgz"), "package failed: package.json names", "init --yes"),
        ({ARCHIVE: "version https://git-lfs"}, "package failed: appduct-1.tgz cannot be read", "init --yes"),
        ({"node_modules/appduct/a.js": "2"}, "package failed: The installed npm package", "`npm install`"),
        ({"node_modules/appduct/package.json": {"version": "0.1.0"}}, "package failed", "version 0.1.0"),
        ({"vite.config.ts": CONFIG.replace("[appduct()]", "[]")}, "plugin failed", "put `appduct()` in"),
        ({"vite.config.ts": "export default load();"}, "plugin failed", "put `appduct()` in"),
        (mcp("no-such-command"), "mcp failed: .mcp.json starts", "`no-such-command`"),
        (mcp(str(BIN / "appduct")), "app failed", ""),
        ({".codex/config.toml": '[mcp_servers.appduct]\ncommand = "./gone"'}, "mcp failed: .codex", "Codex"),
        (manifest(next="14.2.0"), "app failed", "`appduct relay`"),
    ],
)
def test_a_fault_in_the_project_is_named_with_its_mend(vite, files, start, mend):
    write(vite, files)
    assert (said := verdict(vite)).startswith(start) and mend in said


def test_a_package_that_is_absent_or_is_another_appducts(vite, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(javascript, "archive_if_built", lambda state: vite / "appduct-2.tgz")
        assert "has appduct-1.tgz, and this appduct comes with appduct-2.tgz" in verdict(vite)
    shutil.rmtree(vite / "node_modules")
    assert "is not installed. Run `npm install`" in verdict(vite)
    write(vite, manifest(vite="^8"))
    assert "is not in package.json. Run `appduct init --yes`" in verdict(vite)


def test_what_keeps_a_daemon_from_starting(vite, state_dir, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        write_config(state_dir, wssPort=taken.getsockname()[1])
        assert f"cannot listen on port {taken.getsockname()[1]}" in verdict(vite)
    write_config(state_dir, autoSpawn=False)
    assert "`autoSpawn` is false" in verdict(vite)
    write_config(state_dir, policy={"default": "ALLOW"})
    assert (said := verdict(vite)).startswith("config failed") and '"allow"' in said
    monkeypatch.setenv("APPDUCT", "off")
    assert "APPDUCT=off" in verdict(vite)


def test_a_daemon_that_is_behind_or_frozen(vite, daemon, state_dir, monkeypatch):
    write_config(state_dir, graceSeconds=5)
    assert warnings(vite) == ["The daemon has not applied a change to its config: graceSeconds."]
    monkeypatch.setattr(daemon_checks, "__version__", "9.0")
    assert "this command is 9.0. Run `appduct daemon restart`" in verdict(vite)
    monkeypatch.setattr(messages, "QUIET_SECONDS", 0.05)
    monkeypatch.setattr(messages, "ANSWER_SECONDS", 0.05)
    daemon.process.send_signal(signal.SIGSTOP)
    assert f"with pid {daemon.process.pid}, does not answer" in verdict(vite)


def test_only_this_projects_page_counts_and_a_waiting_device_is_named(vite, daemon, raw_app):
    open_page(daemon, raw_app, vite.parent / "other")
    assert verdict(vite).startswith("app failed: No app of this project is connected. Start the dev server")
    server = {"project": str(vite), "name": "dev-server", "pid": os.getpid(), "passive": True}
    raw_app(daemon, app=server).claim()
    open_page(daemon, raw_app, vite).leave(1000, "app_closed")
    assert "has closed. Open the app in a browser" in verdict(vite)
    with pytest.raises(RpcError):
        daemon.call("link.create", app={"project": str(vite), "name": "phone", "peer": "192.168.1.23"})
    assert "`appduct sessions allow 192.168.1.23`" in verdict(vite)


def test_a_page_that_open_opened_counts_but_is_no_sign_of_the_plugin(vite, daemon, raw_app):
    open_page(daemon, raw_app, "/")
    assert "shop is connected, with 1 tool. `appduct open` opened it" in verdict(vite)
    write(vite, {"vite.config.ts": "export default {};"})
    assert verdict(vite).startswith("plugin failed")
    open_page(daemon, raw_app, vite)
    assert verdict(vite).startswith("answer ok")


def test_a_python_project_from_no_sdk_to_a_program_that_answers(project, daemon, monkeypatch):
    write(project, {"requirements.txt": "flask", ".venv/pyvenv.cfg": "", "main.py": "# import appduct.app"})
    with monkeypatch.context() as patch:
        patch.delenv("APPDUCT_STATE_DIR")
        patch.setattr(daemon_checks, "bind", lambda *where: io.BytesIO())  # The default port is the user's.
        assert "does not exist, so `connect()` does nothing" in verdict(project)
    assert "The Python SDK is not installed" in (said := verdict(project)) and "pip install" in said
    write(project, {".venv/lib/python3.13/site-packages/appduct_sdk-1.dist-info/METADATA": ""})
    assert "Beside the `Flask` app, add:\nfrom appduct.app import App" in verdict(project)
    write(project, {"main.py": "from appduct.app import App"})
    assert "Start the program" in verdict(project)
    with eval("App('shop')", {"App": App, "__file__": str(project / "main.py")}) as app:
        app.connect()
        assert verdict(project).startswith("answer ok: shop is connected and answers")
    assert warnings(project) == ["The MCP server is not in .mcp.json."]
