"""Each case is a config as it should end up. What is between « and » is what init adds."""

import re

import pytest

from appduct.setup.changes import NotEditable
from appduct.setup.configs import with_vite_plugin, with_wrapper

IMPORT = '«import appduct from "appduct/vite"\n\n»'
LATE = 'import("appduct/vite").then((appduct) => appduct.default())'

VITE = [
    """\
import react from '@vitejs/plugin-react'
import { defineConfig } from 'vite' // for types«
import appduct from 'appduct/vite'»

// plugins: [nothing()]
export default defineConfig({
  plugins: [react()«, appduct()»],
})
""",
    """\
import a from "a";«
import appduct from "appduct/vite";»
export default {
\tplugins: [
\t\ta("é😀"), // first«
\t\tappduct(),»
\t\t// b(),
\t],
};
""",
    IMPORT + "export default {\n  plugins: [\n    a()«,» /* last */«\n    appduct()»\n  ]\n}\n",
    IMPORT + "export default {\n    base: `/`,«\n    plugins: [appduct()],»\n}\n",
    IMPORT + "export default defineConfig({«\n  plugins: [appduct()]\n»})\n",
    IMPORT + "export default {\n  // nothing yet«\n  plugins: [appduct()]»\n}\n",
    IMPORT + "export default { plugins: [«appduct()»] } satisfies UserConfig\n",
    IMPORT + 'export default <UserConfig>{ "plugins": [a()«, appduct()»,] }\n',
    IMPORT + "export default defineConfig(({ mode }) => ({ plugins: [a(mode)«, appduct()»] }))\n",
    IMPORT
    + """\
export default defineConfig(async ({ command }): Promise<UserConfig> => {
  const other = () => { return { plugins: [] } }
  if (command === `build`) return { plugins: [a()«, appduct()»] }
  return ssr ? { ssr«, plugins: [appduct()]» } : { plugins: [b()«, appduct()»] }
})
""",
    IMPORT + "export default function config() {\n  return { plugins: [«appduct()»] }\n}\n",
    IMPORT
    + "export default () => {\n  const c = { plugins: [«appduct()»] }\n"
    + "  if (a) return c\n  c.plugins.push(b)\n  return c\n}\n",
    IMPORT
    + "/** @type {Config} */\nconst config = { plugins: [«appduct()»] } as Config\nexport default config\n",
    IMPORT + "const config = { plugins: [«appduct()»] }\nexport { config as default }\n",
    IMPORT + "export default { plugins: «[»all(mode).filter(Boolean)«, appduct()]» }\n",
    IMPORT + "export default { «plugins: [»plugins«, appduct()]» }\n",
    IMPORT + "export default { ...shared, plugins: [«appduct()»], ...(on && { base }) }\n",
    IMPORT + "export default mergeConfig(base, defineConfig({ test«, plugins: [appduct()]» }))\n",
    IMPORT + "export default { worker: { plugins: () => [] }«, plugins: [appduct()]» }\n",
    '/// <reference types="vitest" />\n' + IMPORT + "export default { plugins: [«appduct()»] }\n",
    'import appduct from "appduct/vite"\nexport default { plugins: [«appduct()»] }\n',
    'import duct from "appduct/vite"\nexport default { plugins: [duct({ observe: false })] }\n',
    'import p from "./p.json" with { type: "json" }«\nimport appduct from "appduct/vite"»\n'
    + "export default { plugins: [«appduct()»] }\n",
    f'const a = require("a");\nmodule.exports = {{ plugins: [a()«, {LATE}»] }};\n',
]
NESTED = [
    "// https://nuxt.com\n"
    + IMPORT
    + "export default defineNuxtConfig({\n  ssr: true«,\n  vite: { plugins: [appduct()] }»\n})\n",
    IMPORT + "export default defineConfig({ plugins: [], vite: { plugins: [a()«, appduct()»] } })\n",
    IMPORT + "const vite = { css«, plugins: [appduct()]» }\nexport default { vite }\n",
]
WRAPPED = [
    """\
import type { NextConfig } from "next";«
import { withAppduct } from "appduct/next";»

const nextConfig: NextConfig = {
  /* config options here */
};

export default «withAppduct(»nextConfig«)»;
""",
    """\
'use strict';«
const { withAppduct } = require('appduct/next');»
module.exports = config;
module.exports = «withAppduct(»withSentry(module.exports, { silent: true })«)»;
""",
    '«import { withAppduct } from "appduct/next"\n\n»'
    + "export default «withAppduct(»async function () {}«)»\n",
    '«import { withAppduct } from "appduct/next"\n\n»export default «withAppduct(»function make() {}«);»\n',
    """\
const { getDefaultConfig } = require('expo/metro-config');«
const { withAppduct } = require('appduct/metro');»

const config = getDefaultConfig(__dirname);
config.transformer.babelTransformerPath = require('svg');
module.exports = «withAppduct(»withNativeWind(config)«)»;
""",
]
SAVED_AS = {
    "LF": lambda text: text,
    "CRLF and a BOM": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "no last line end": lambda text: text.removesuffix("\n"),
}


def in_vite(saved):
    return with_vite_plugin(saved, ("plugins",))


def in_nuxt(saved):
    return with_vite_plugin(saved, ("vite", "plugins"))


def wrapped(saved):
    return with_wrapper(saved, "appduct/metro" if b"metro" in saved else "appduct/next")


def before_and_after(case):
    return re.sub("«[^»]*»", "", case).encode(), re.sub("[«»]", "", case).encode()


@pytest.mark.parametrize(("edit", "cases"), [(in_vite, VITE), (in_nuxt, NESTED), (wrapped, WRAPPED)])
@pytest.mark.parametrize("form", SAVED_AS)
def test_it_adds_the_plugin_once_and_keeps_every_other_byte(edit, cases, form):
    for case in cases:
        before, after = before_and_after(SAVED_AS[form](case))
        assert edit(before).decode() == after.decode()
        assert edit(after) == after


def test_a_comment_in_another_encoding_stays():
    saved = b"// caf\xe9\nmodule.exports = { plugins: [%b] }\n"
    assert in_vite(saved % b"") == saved % LATE.encode()


@pytest.mark.parametrize(
    ("edit", "config", "why"),
    [
        (in_vite, "export default { plugins: [", "parsed"),
        (in_vite, "", "no plain"),
        (in_vite, 'export { default } from "./shared"', "no plain"),
        (in_vite, "if (a) module.exports = {}", "no plain"),
        (in_vite, "module.exports = {}; module.exports.plugins = []", "no plain"),
        (in_vite, 'import config from "./shared"; export default config', "not written out"),
        (in_vite, "export default makeConfig({ name })", "not written out"),
        (in_vite, "let c = {}; c = other; export default c", "not written out"),
        (in_vite, "const c = {}; c.plugins = [a()]; export default c", "not written out"),
        (in_vite, "const c = {}; Object.assign(c, more); export default c", "not written out"),
        (in_vite, "const c = {}; export default ({ c }) => c", "not written out"),
        (in_vite, "const c = () => c; export default c", "not written out"),
        (in_vite, "export default { ...shared }", "somewhere else"),
        (in_vite, "export default { plugins: [], ...(on && { plugins }) }", "somewhere else"),
        (in_vite, "export default { [key]: [] }", "somewhere else"),
        (in_vite, "export default { get plugins() { return [] } }", "somewhere else"),
        (in_vite, "const appduct = 1; export default {}", "another `appduct`"),
        (in_nuxt, "export default { vite: shared }", "not written out"),
        (wrapped, "export default function make() {}\nmake.cache = {}", "used elsewhere"),
        (wrapped, "/* metro */ module.exports = { transformer: {} }", "getDefaultConfig"),
        (wrapped, "/* metro */ module.exports = async (base) => base", "getDefaultConfig"),
    ],
)
def test_what_cannot_be_edited_safely_is_refused(edit, config, why):
    with pytest.raises(NotEditable, match=why):
        edit(config.encode())
