"""Recognises what serves a project's pages, and so how they connect."""

from dataclasses import dataclass
from pathlib import Path

from appduct.setup.manifest import Manifest


@dataclass(frozen=True)
class WithPlugin:
    name: str
    # The package that loads the config.
    package: str
    config: str
    plugin: str
    # The keys that lead to a list of Vite plugins. With none, the plugin wraps the whole config.
    keys: tuple[str, ...] = ()
    # In the order in which the framework tries them.
    extensions: tuple[str, ...] = ("js", "mjs", "ts", "cjs", "mts", "cts")

    def config_file(self, directory: Path) -> Path | None:
        paths = (directory / f"{self.config}.{extension}" for extension in self.extensions)
        return next((path for path in paths if path.is_file()), None)


@dataclass(frozen=True)
class WithRelay:
    name: str
    # Where the script tag goes.
    page: str
    # Its bundler, if it has one. The app's own code can then import appduct, to offer tools.
    package: str | None = None


Framework = WithPlugin | WithRelay

_METRO_EXTENSIONS = ("js", "cjs", "mjs", "json", "ts", "cts", "mts")
EXPO = WithPlugin("Expo", "expo", "metro.config", "appduct/metro", extensions=_METRO_EXTENSIONS)
METRO = WithPlugin("Metro", "react-native", "metro.config", "appduct/metro", extensions=_METRO_EXTENSIONS)
NEXT = WithPlugin("Next.js", "next", "next.config", "appduct/next")
NUXT = WithPlugin(
    "Nuxt",
    "nuxt",
    "nuxt.config",
    "appduct/vite",
    ("vite", "plugins"),
    ("js", "ts", "mjs", "cjs", "mts", "cts"),
)
ASTRO = WithPlugin(
    "Astro",
    "astro",
    "astro.config",
    "appduct/vite",
    ("vite", "plugins"),
    ("mjs", "js", "ts", "mts", "cjs", "cts"),
)
VITE = WithPlugin("Vite", "vite", "vite.config", "appduct/vite", ("plugins",))

_TOO_OLD = {
    NEXT: (15, WithRelay("Next.js before 15", "the root layout, or pages/_document", "next")),
    VITE: (5, WithRelay("Vite before 5", "index.html", "vite")),
}
_ANGULAR = WithRelay("Angular", "src/index.html", "@angular/core")
_BUNDLERS = (
    WithRelay("Rsbuild", "the HTML template, or `html.tags` in its config", "@rsbuild/core"),
    WithRelay("Create React App", "public/index.html", "react-scripts"),
    WithRelay("Vue CLI", "public/index.html", "@vue/cli-service"),
    WithRelay("Rspack", "the HTML template", "@rspack/core"),
    WithRelay("Gatsby", "the HTML template", "gatsby"),
    WithRelay("Docusaurus", "`scripts` in its config", "@docusaurus/core"),
    WithRelay("Parcel", "the HTML entry", "parcel"),
    WithRelay("webpack", "the HTML template", "webpack"),
)
_BY_FILE = {
    "bin/rails": WithRelay("Rails", "app/views/layouts/application.html.erb"),
    "artisan": WithRelay("Laravel", "the layout in resources/views"),
    "index.html": WithRelay("Static files", "index.html"),
}
_SIGNS_OF_AN_APP = ("src", "app", "pages", "resources", "index.html", "app.json", "angular.json")


def find_framework(manifest: Manifest) -> Framework | None:
    # The root of a workspace may list its apps' packages, and be no app itself.
    if manifest.has_workspaces and not any((manifest.directory / name).exists() for name in _SIGNS_OF_AN_APP):
        return None
    if found := _with_plugin(manifest):
        oldest, instead = _TOO_OLD.get(found, (0, found))
        return instead if manifest.is_older(found.package, oldest) else found
    if _is_angular(manifest):
        return _ANGULAR
    listed = (bundler for bundler in _BUNDLERS if manifest.lists(bundler.package or ""))
    present = (framework for file, framework in _BY_FILE.items() if (manifest.directory / file).is_file())
    return next(listed, None) or next(present, None)


def _with_plugin(manifest: Manifest) -> WithPlugin | None:
    directory = manifest.directory
    # Any project may have Vite too, for its tests, so Vite comes last.
    for framework in EXPO, NEXT, METRO, NUXT, ASTRO:
        if manifest.lists(framework.package):
            return framework
    # A monorepo may list the package at its root only.
    for framework in NEXT, METRO, NUXT, ASTRO:
        if framework.config_file(directory):
            return framework
    has_page = manifest.lists("vite") and (directory / "index.html").is_file()
    return VITE if (has_page or VITE.config_file(directory)) and not _is_angular(manifest) else None


def _is_angular(manifest: Manifest) -> bool:
    """Analog is Angular on a Vite config."""
    return manifest.lists("@angular/core") and not manifest.lists("@analogjs/platform")
