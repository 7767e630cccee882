"""The project's files: its kind of app, its npm package and its plugin, as `init` would leave them."""

import tarfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from appduct import __version__, javascript
from appduct.control.locator import Locator
from appduct.doctor.checkup.report import Broken, Report
from appduct.pairing.init import is_python_project
from appduct.pairing.project import Project
from appduct.setup import managers
from appduct.setup.frameworks import WithPlugin, WithRelay
from appduct.setup.manifest import Manifest
from appduct.setup.plan import Survey
from appduct.setup.plugin import plan_plugin
from appduct.state.directory import StateDir

INIT = "Run `appduct init --yes`."


@dataclass(frozen=True)
class Here:
    survey: Survey
    is_python: bool
    # It has a URL scheme or an app id, and pairs by link.
    has_link: bool

    @property
    def directory(self) -> Path:
        return self.survey.manifest.directory

    @property
    def is_program(self) -> bool:
        """Its app is a Python or Node process, which calls `connect()`."""
        return bool(self.is_python or self.survey.node_server) and not (
            self.survey.framework or self.has_link
        )

    @property
    def is_recognised(self) -> bool:
        return bool(self.survey.framework or self.is_program or self.has_link)


def check_project(report: Report, locator: Locator, start: Path) -> Here:
    here = _find(locator.state, start)
    survey, framework = here.survey, here.survey.framework
    if isinstance(framework, WithRelay):
        report.ok(f"{here.directory} has {framework.name}, whose pages connect through `appduct relay`.")
    elif here.is_recognised:
        kind = "an app that pairs by link" if here.has_link else "a Python program"
        name = (framework and framework.name) or survey.python_framework or survey.node_server
        report.ok(f"{here.directory} has {name or kind}.")
    else:
        report.warn(
            f"No app was recognised in {start}.", "To check a project's files, run this in its directory."
        )
    if here.is_program and not locator.is_in_use():
        raise Broken(
            f"{locator.state.path} does not exist, so `connect()` does nothing.", "Run `appduct init`."
        )
    return here


def check_package(report: Report, here: Here, state: StateDir) -> None:
    manifest = here.survey.manifest
    if not (isinstance(here.survey.framework, WithPlugin) or (here.is_program and here.survey.node_server)):
        return
    installed, wanted = manifest.installed("appduct"), manifest.wanted("appduct")
    if not (wanted or installed):
        raise Broken("The npm package is not in package.json.", INIT)
    is_archive = wanted.startswith("file:") and wanted.endswith(".tgz")
    archive = manifest.directory / wanted.removeprefix("file:") if is_archive else None
    if archive and not archive.is_file():
        raise Broken(f"package.json names {wanted}, which does not exist.", INIT)
    ours = javascript.archive_if_built(state)
    if archive and ours and archive.name != ours.name:
        raise Broken(f"The project has {archive.name}, and this appduct comes with {ours.name}.", INIT)
    install = f"Run `{' '.join(managers.install_command(manifest).command)}`, and restart the app's server."
    if not managers.is_installed(manifest):
        raise Broken("The npm package is in package.json, and is not installed.", install)
    if installed and archive and not _holds(installed, archive):
        raise Broken(f"The installed npm package is not {archive.name}, which package.json names.", install)
    if installed and (version := Manifest(installed).fields.get("version")) != __version__:
        raise Broken(f"The npm package is version {version}, and this command is {__version__}.", INIT)
    report.ok("The npm package is installed.")


def check_plugin(report: Report, here: Here, *, has_page: bool) -> None:
    manifest, framework = here.survey.manifest, here.survey.framework
    if not isinstance(framework, WithPlugin):
        return
    plan, config = plan_plugin(manifest, framework), framework.config_file(here.directory)
    name = config.name if config else f"the config of {framework.name}"
    if not (plan.changes or plan.steps):
        report.ok(f"The plugin is in {name}.")
    elif has_page:
        report.ok(f"The plugin was not found in {name}, but the app has connected some other way.")
    else:
        mend = plan.steps[0] if plan.steps else f"{plan.changes[0].summary} `appduct init --yes` does that."
        raise Broken(f"The plugin is not in {name}.", mend)


def _find(state: StateDir, start: Path) -> Here:
    """The nearest app, from here up to the root of the repository."""
    first = here = _look_in(state, start)
    while not here.is_recognised:
        directory = here.directory
        is_top = (directory / ".git").exists() or directory.parent in (directory, Path.home())
        if is_top or here.survey.manifest.fields:
            return first
        here = _look_in(state, directory.parent)
    return here


def _look_in(state: StateDir, directory: Path) -> Here:
    project, survey = Project(directory, state), Survey.of(directory)
    return Here(
        survey=survey,
        is_python=bool(survey.python_framework) or is_python_project(directory),
        has_link=any(map(project.setting, ("scheme", "appId.android"))),
    )


def _holds(installed: Path, archive: Path) -> bool:
    """A package manager may rewrite package.json, and leaves the rest as it was packed."""
    try:
        with tarfile.open(archive) as packed:
            for member in packed:
                name, content = member.name.partition("/")[2], packed.extractfile(member)
                path = installed / name
                if (
                    content
                    and name != "package.json"
                    and not (path.is_file() and path.read_bytes() == content.read())
                ):
                    return False
    except (OSError, EOFError, tarfile.TarError, zlib.error):
        raise Broken(f"{archive.name} cannot be read as a package.", INIT) from None
    return True
