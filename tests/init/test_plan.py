import json
import subprocess

import pytest

from appduct.protocol.errors import AppductError
from appduct.setup.plan import Survey, make_plan
from tests.init.conftest import carry_out, files
from tests.pairing.checks import write

ARCHIVE = "appduct-1.0.0-aaa.tgz"
VITE_APP = {"package.json": {"devDependencies": {"vite": "^8"}}, "vite.config.ts": "export default {}\n"}


def plan(project, archive=ARCHIVE):
    write(project.parent, {archive: archive})
    return make_plan(Survey.of(project), {}, lambda: project.parent / archive)


def listing(**versions):
    return {"package.json": {"dependencies": versions}}


@pytest.mark.parametrize(
    ("given", "name", "config", "line"),
    [
        (VITE_APP, "Vite", "vite.config.ts", "plugins: [appduct()]"),
        (listing(vite="8") | {"index.html": ""}, "Vite", "vite.config.mjs", "plugins: [appduct()]"),
        (listing(vite="^5.4") | {"vite.config.js": "export default {}"}, "Vite", "vite.config.js", ".then("),
        (listing(nuxt="4", vite="8"), "Nuxt", "nuxt.config.ts", "vite: { plugins: [appduct()] }"),
        (listing(astro="6"), "Astro", "astro.config.mjs", "vite: { plugins: [appduct()] }"),
        (listing(next="^15.5", vite="8"), "Next.js", "next.config.mjs", "default withAppduct(config)"),
        (listing(expo="57"), "Expo", "metro.config.js", "withAppduct(getDefaultConfig(__dirname))"),
        (
            {"package.json": {"type": "module", "dependencies": {"expo": "57"}}},
            "Expo",
            "metro.config.cjs",
            "require",
        ),
        (listing(**{"react-native": "0.86"}), "Metro", "metro.config.js", "@react-native/metro-config"),
    ],
)
def test_a_framework_with_a_plugin_is_set_up_once(project, given, name, config, line):
    write(project, given)
    assert Survey.of(project).framework.name == name
    carry_out(plan(project))
    assert line in (project / config).read_text()
    (group,) = (value for key, value in json.loads(files(project)["package.json"]).items() if key != "type")
    assert group["appduct"] == f"file:./.appduct/{ARCHIVE}"
    assert plan(project).changes == []


@pytest.mark.parametrize(
    ("given", "page"),
    [
        (listing(**{"@angular/core": "21", "vite": "8"}) | {"vite.config.ts": ""}, "src/index.html"),
        (listing(**{"@rsbuild/core": "2"}), "html.tags"),
        (listing(webpack="5"), "HTML template"),
        (listing(next="~14.2.0"), "root layout"),
        (listing(next="latest") | {"node_modules/next/package.json": {"version": "14.2.3"}}, "root layout"),
        ({"bin/rails": ""}, "application.html.erb"),
        ({"manage.py": "import django"}, "base template"),
    ],
)
def test_other_pages_get_the_relay_and_a_bundler_gets_the_package(project, given, page):
    write(project, given)
    planned = plan(project)
    *_, relay, tag, _ = planned.steps
    assert "`appduct relay`" in relay and page in tag
    assert ("npm package" in planned.changes[0].summary) == ("package.json" in given)


@pytest.mark.parametrize(
    ("given", "start", "last"),
    [
        ({"manage.py": "django", "site/wsgi.py": ""}, "At the end of site/wsgi.py", "appduct_app.connect()"),
        ({"app.py": "from flask import Flask"}, "Beside the `Flask` app", "appduct_app.connect()"),
        (
            {"requirements.txt": "Flask==3\r\n".encode("utf-16")},
            "Beside the `Flask`",
            "appduct_app.connect()",
        ),
        (
            {"pyproject.toml": '# not django\ndependencies = ["starlette", "fastapi[standard]>=1"]'},
            "Beside the `FastAPI` app",
            "app.add_middleware(ObserveRequests)",
        ),
    ],
)
def test_a_python_server_gets_its_frameworks_lines(project, given, start, last):
    write(project, given)
    install, lines, *_ = plan(project).steps
    assert "pip install" in install and "sdk/python" in install
    assert lines.startswith(start) and lines.endswith(f"\n{last}") and 'App("shop-server")' in lines


@pytest.mark.parametrize(
    ("given", "why"),
    [
        (VITE_APP | {"vite.config.ts": "export default make()"}, "not written out"),
        ({"package.json": {"dependencies": {"expo": "57"}, "metro": {}}}, "somewhere else"),
    ],
)
def test_a_config_that_is_left_alone_gets_the_line_to_add(project, given, why):
    write(project, given)
    planned = plan(project)
    carry_out(planned)
    assert '"appduct/' in planned.steps[0] and why in planned.steps[0]
    assert [
        path.name for path in project.iterdir() if b"appduct/vite" in files(project).get(path.name, b"")
    ] == []
    assert not (project / "metro.config.js").exists() and (project / ".appduct" / ARCHIVE).exists()


@pytest.mark.parametrize(
    ("above", "beside", "command"),
    [
        ({"yarn.lock": "", "package.json": {}}, {}, "npm install"),
        ({}, {"yarn.lock": "", "package-lock.json": ""}, "yarn install"),
        ({"pnpm-workspace.yaml": "packages:\n  - shop"}, {}, "pnpm install --no-frozen-lockfile"),
        ({"package.json": {"workspaces": ["*"], "packageManager": "yarn@4.1.0"}}, {}, "yarn install"),
        ({"package.json": {"workspaces": ["*"]}, "yarn.lock": ""}, {".git/HEAD": ""}, "npm install"),
    ],
)
def test_it_runs_the_projects_own_manager(project, above, beside, command):
    write(project.parent, above)
    write(project, VITE_APP | beside)
    carry_out(plan(project))
    assert (project.parent / "installs").read_text() == f"{command}\n"


def test_the_root_of_a_workspace_is_not_taken_for_its_apps(project):
    write(project, {"package.json": {"workspaces": ["apps/*"], "devDependencies": {"next": "16"}}})
    planned = plan(project)
    assert "each app's own directory" in planned.steps[0] and ".mcp.json" in planned.changes[0].summary


def test_an_upgrade_replaces_the_archive_and_stays_in_its_group(project):
    saved = '{\n\t"dependencies": {\n\t\t"appduct": "%s"\n\t},\n\t"devDependencies": { "vite": "8" }\n}'
    write(project, VITE_APP | {"package.json": saved % "git+https://example.com/appduct"})
    carry_out(plan(project))
    carry_out(plan(project, "appduct-2.0.0-bbb.tgz"))
    assert files(project / ".appduct") == {"appduct-2.0.0-bbb.tgz": b"appduct-2.0.0-bbb.tgz"}
    assert (project / "package.json").read_text() == saved % "file:./.appduct/appduct-2.0.0-bbb.tgz"


@pytest.mark.parametrize(
    ("rules", "hides_the_rest"),
    [
        ({".gitignore": "*.tgz"}, False),
        ({".gitignore": ".appduct/\r\n*.tgz\r\n"}, True),
        ({"../.config/git/ignore": ".*\n!.gitignore\n"}, True),
        ({"../.gitignore": "*.tgz", "../package.json": {"workspaces": ["*"]}}, False),
        ({".appduct/.gitignore": "*\n"}, True),
    ],
)
def test_git_takes_the_archive_and_ignores_what_it_did(project, rules, hides_the_rest):
    write(project, VITE_APP | rules | {".appduct/config.json": {}})
    carry_out(plan(project))
    subprocess.run(["git", "init", "-q", ".."], check=True)
    taken = subprocess.check_output(
        ["git", "ls-files", "-o", "--exclude-standard", ".appduct"], text=True
    ).split()
    assert taken == [f".appduct/{ARCHIVE}", *([] if hides_the_rest else [".appduct/config.json"])]
    assert plan(project).changes == []


@pytest.mark.parametrize(
    ("given", "said"),
    [({"package-lock.json": "old lock"}, "ERESOLVE"), ({"bun.lock": ""}, "bun, which is not on PATH")],
)
def test_a_failed_install_leaves_the_files_as_they_were(project, monkeypatch, given, said):
    monkeypatch.setenv("INSTALL_FAILS", "1")
    write(project, VITE_APP | given)
    before = files(project)
    with pytest.raises(AppductError, match=said):
        carry_out(plan(project))
    assert files(project) == before and not (project / ".appduct").exists()


@pytest.mark.parametrize("late", [{"vite.config.ts": "// saved meanwhile"}, {".claude": "not a directory"}])
def test_a_failure_after_the_install_undoes_the_upgrade_too(project, late):
    write(project, VITE_APP | {".appduct/appduct-0.1.0-old.tgz": "old"})
    planned = plan(project)
    write(project, late)
    before = files(project)
    with pytest.raises(AppductError, match="as they were"):
        carry_out(planned)
    assert files(project) == before | {"node_modules/appduct/package.json": b"{}"}
