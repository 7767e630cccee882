"""Everything that a project needs, worked out from its files. Nothing here changes one."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from appduct.pairing.init import is_python_project
from appduct.pairing.project import Settings
from appduct.setup.agents import mcp_entry, plan_agents
from appduct.setup.changes import Plan
from appduct.setup.frameworks import EXPO, METRO, Framework, WithPlugin, WithRelay, find_framework
from appduct.setup.manifest import Manifest
from appduct.setup.package import plan_package
from appduct.setup.plugin import plan_plugin
from appduct.setup.python import find_python_framework, python_steps

_NODE_SERVERS = ("express", "fastify", "koa", "hono", "@nestjs/core")
_NODE_STEP = """\
At the start of the server's entry file, add:
import { connect, observe } from "appduct";
observe();
await connect();"""
_WORKSPACE_STEP = "This is the root of a workspace. Run `appduct init` in each app's own directory too."


@dataclass(frozen=True)
class Survey:
    """What kind of app is in a directory. It may be of several."""

    manifest: Manifest
    framework: Framework | None
    python_framework: str | None
    node_server: str | None

    @classmethod
    def of(cls, directory: Path) -> "Survey":
        manifest = Manifest(directory)
        return cls(
            manifest=manifest,
            framework=find_framework(manifest),
            python_framework=find_python_framework(directory),
            node_server=next(filter(manifest.lists, _NODE_SERVERS), None),
        )

    @property
    def needs_no_link(self) -> bool:
        return bool(self.framework or self.node_server or self.manifest.has_workspaces)


def make_plan(survey: Survey, settings: Settings, archive: Callable[[], Path | None]) -> Plan:
    """`archive` is called only for a project that needs the npm package."""
    manifest, framework, directory = survey.manifest, survey.framework, survey.manifest.directory
    has_link = bool(settings.keys() & {"scheme", "appId.android"})
    plan = Plan()
    used_by = (framework and framework.package) or survey.node_server or ""
    if used_by or manifest.lists("appduct"):
        plan += plan_package(manifest, archive(), used_by)
    if isinstance(framework, WithPlugin):
        plan += plan_plugin(manifest, framework)
    elif has_link:
        plan.steps += _link_steps(settings)
    elif survey.node_server:
        plan.steps.append(_NODE_STEP)
    elif manifest.has_workspaces and not framework:
        plan.steps.append(_WORKSPACE_STEP)
    if survey.python_framework or (is_python_project(directory) and not (framework or has_link)):
        plan.steps += python_steps(directory, survey.python_framework)
    if isinstance(framework, WithRelay):
        plan.steps += _relay_steps("Run", framework.page)
    elif survey.python_framework and not framework:
        plan.steps += _relay_steps("If it serves pages, run", "the base template")
    plan += plan_agents(directory, mcp_entry(settings.get("scheme")))
    return plan + Plan(steps=_first_look(survey, has_link))


def _relay_steps(start: str, page: str) -> list[str]:
    return [
        f"{start} `appduct relay` here, and leave it running. It prints a script tag.",
        f"Put that tag in {page}, for development only. appduct's docs/2-guides/relay.md shows how.",
    ]


def _first_look(survey: Survey, has_link: bool) -> list[str]:
    if survey.framework:
        server = "Metro" if survey.framework in (EXPO, METRO) else "the dev server"
        return [f"Start {server}, or restart it, and open the app. Then try `appduct tools call screen`."]
    is_program = survey.node_server or is_python_project(survey.manifest.directory)
    return ["Run the app: it is in `appduct sessions ls`."] if is_program and not has_link else []


def _link_steps(settings: Settings) -> list[str]:
    if "scheme" not in settings:
        return [
            "Run a debug build of the app, with appduct's Android library.",
            "Pair it: `appduct sessions link --wait --open android`. Any other way needs a URL scheme.",
        ]
    android = "--open android" + ("" if "appId.android" in settings else " --app-id ID")
    ways = f"`{android}`" if settings.get("transport") == "web" else f"`{android}` or `--qr`"
    return [
        f"Run a development build of the app, with an appduct SDK and the URL scheme {settings['scheme']}.",
        f"Pair it: `appduct sessions link --wait --open ios-sim`, or with {ways}.",
    ]
