"""Plans the edit to a framework's config, or a new config where it has none."""

from pathlib import Path

from appduct.setup.changes import Change, NotEditable, Plan, Write, contents, left_alone
from appduct.setup.configs import with_vite_plugin, with_wrapper
from appduct.setup.frameworks import ASTRO, EXPO, METRO, NEXT, NUXT, VITE, WithPlugin
from appduct.setup.manifest import Manifest

_METRO = """\
const {{ getDefaultConfig }} = require("{}");

module.exports = getDefaultConfig(__dirname);
"""
# What each framework does with no config. The plugin is then added as to any other.
_DEFAULTS = {
    EXPO: _METRO.format("expo/metro-config"),
    METRO: _METRO.format("@react-native/metro-config"),
    NEXT: "const config = {};\n\nexport default config;\n",
    NUXT: "export default defineNuxtConfig({});\n",
    ASTRO: "export default {};\n",
    VITE: "export default {};\n",
}
# Other places where a framework looks for a config. A new file would hide them.
_ELSEWHERE = {"metro.config": ".config/metro.*", "nuxt.config": ".config/nuxt.*"}


def plan_plugin(manifest: Manifest, framework: WithPlugin) -> Plan:
    path = framework.config_file(manifest.directory) or _new_path(manifest, framework)
    try:
        before = contents(path)
        if before is None:
            _check_has_no_config(manifest, framework)
        saved = _DEFAULTS[framework].encode() if before is None else before
        if framework.keys:
            after = with_vite_plugin(saved, framework.keys, can_import=_can_import(manifest, framework, path))
        else:
            after = with_wrapper(saved, framework.plugin)
    except NotEditable as why:
        return left_alone(path.name, why, _by_hand(framework))
    if after == before:
        return Plan()
    write = Write(path=path, before=before, after=after)
    summary = (
        f"Create {path.name}, with the plugin."
        if before is None
        else f"In {path.name}, {_by_hand(framework)}."
    )
    return Plan(changes=[Change(summary=summary, actions=[write], shown=write)])


def _by_hand(framework: WithPlugin) -> str:
    if framework.keys:
        return (
            f'add `import appduct from "appduct/vite"`, and put `appduct()` in `{".".join(framework.keys)}`'
        )
    if framework is NEXT:
        return 'add `import { withAppduct } from "appduct/next"`, and export `withAppduct(config)`'
    return 'add `const { withAppduct } = require("appduct/metro")`, and export `withAppduct(config)`'


def _new_path(manifest: Manifest, framework: WithPlugin) -> Path:
    if framework in (EXPO, METRO):
        extension = "cjs" if manifest.is_module else "js"
    else:
        extension = "ts" if framework is NUXT else "mjs"
    return manifest.directory / f"{framework.config}.{extension}"


def _check_has_no_config(manifest: Manifest, framework: WithPlugin) -> None:
    pattern = _ELSEWHERE.get(framework.config)
    is_in_manifest = framework in (EXPO, METRO) and "metro" in manifest.fields
    if is_in_manifest or (pattern and any(manifest.directory.glob(pattern))):
        raise NotEditable("the project keeps that config somewhere else")


def _can_import(manifest: Manifest, framework: WithPlugin, path: Path) -> bool:
    """Vite turns any config but an ES module into CommonJS. Before Vite 7, that cannot load the plugin."""
    is_module = path.suffix in (".mjs", ".mts") or (manifest.is_module and path.suffix in (".js", ".ts"))
    return framework is not VITE or is_module or not manifest.is_older("vite", 7)
