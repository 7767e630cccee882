"""A new project of each framework and version that the plugins serve.

The scaffolders of Nuxt, Astro and React Router fetch templates from GitHub, so those three are written here.
"""

import json
from dataclasses import dataclass, field

VITE_IMPORT = 'import appduct from "appduct/vite";\n'


@dataclass(frozen=True)
class Starter:
    config: str
    """A glob for the config file."""
    plug: tuple[str, str]
    """The text of the config to replace, and its replacement."""
    page: str
    """A component that the first page shows."""
    dev: str
    build: str
    output: str
    """Where a build puts the browser's scripts."""
    scaffold: str = ""
    files: dict[str, str] = field(default_factory=dict)
    script: tuple[str, str] = ("", "")
    """What a script at the top of `page` is wrapped in."""
    imports: str = VITE_IMPORT


def _manifest(**dependencies):
    return json.dumps({"name": "shop", "type": "module", "dependencies": dependencies})


def vite(scaffolder, template="react", page="src/App.jsx", script=("", "")):
    return Starter(
        scaffold=f"create-vite@{scaffolder} shop --template {template}",
        config="vite.config.*",
        plug=("plugins: [", "plugins: [appduct(), "),
        page=page,
        script=script,
        dev="vite --port {port}",
        build="vite build",
        output="dist",
    )


def next_js(version):
    options = "--empty --ts --app --no-src-dir --no-tailwind --no-eslint --skip-install --disable-git --yes"
    # Version 14 asks about this, whatever else it is told.
    options += " --import-alias @/*"
    return Starter(
        scaffold=f"create-next-app@{version} shop {options}",
        files={"pages/old.tsx": "export default function Old() {\n  return <div>Hello world!</div>;\n}\n"},
        config="next.config.*",
        imports='import { withAppduct } from "appduct/next";\n',
        plug=("export default nextConfig", "export default withAppduct(nextConfig)"),
        page="app/page.tsx",
        script=('"use client";\n', ""),
        dev="next dev --hostname localhost --port {port}",
        build="next build",
        output=".next/static",
    )


SVELTEKIT = Starter(
    scaffold="sv create shop --template minimal --no-types --no-add-ons --no-install",
    config="vite.config.*",
    plug=("plugins: [", "plugins: [appduct(), "),
    page="src/routes/+page.svelte",
    script=("<script>\n", "</script>\n"),
    dev="vite dev --port {port}",
    build="vite build",
    output=".svelte-kit/output/client",
)

NUXT = Starter(
    files={
        "package.json": _manifest(nuxt="4", vue="3"),
        "nuxt.config.ts": 'export default defineNuxtConfig({ compatibilityDate: "2025-07-15" });\n',
        "app/app.vue": "<template><h1>Hello world!</h1></template>\n",
    },
    config="nuxt.config.ts",
    plug=("({ ", "({ vite: { plugins: [appduct()] }, "),
    page="app/app.vue",
    script=("<script setup>\n", "</script>\n"),
    dev="nuxt dev --port {port}",
    build="nuxt build",
    output=".output/public",
)

ASTRO = Starter(
    files={
        "package.json": _manifest(astro="latest"),
        "astro.config.mjs": "export default ({ });\n",
        "src/pages/index.astro": "<html><head></head><body><h1>Hello world!</h1></body></html>\n",
    },
    config="astro.config.mjs",
    plug=("({ ", "({ vite: { plugins: [appduct()] }, "),
    page="src/pages/index.astro",
    script=("<script>\n", "</script>\n"),
    # Otherwise it goes into the background when an agent runs it.
    dev="astro dev --ignore-lock --port {port}",
    build="astro build",
    output="dist",
)

_ROUTER_ROOT = """import { Outlet, Scripts } from "react-router";
export default function Root() {
  return <html lang="en"><head /><body><Outlet /><Scripts /></body></html>;
}
"""

REACT_ROUTER = Starter(
    files={
        "package.json": _manifest(
            **dict.fromkeys(["@react-router/dev", "@react-router/node", "react-router"], "latest"),
            **dict.fromkeys(["isbot", "react", "react-dom", "vite"], "latest"),
        ),
        "vite.config.js": 'import { reactRouter } from "@react-router/dev/vite";\n'
        "export default { plugins: [reactRouter()] };\n",
        "app/root.jsx": _ROUTER_ROOT,
        "app/routes.js": 'export default [{ index: true, file: "home.jsx" }];\n',
        "app/home.jsx": "export default function Home() {\n  return <h1>Hello world!</h1>;\n}\n",
    },
    config="vite.config.js",
    plug=("plugins: [", "plugins: [appduct(), "),
    page="app/home.jsx",
    dev="react-router dev --port {port}",
    build="react-router build",
    output="build/client",
)
