"""The inspector's commands in real PowerShell. `Legacy` passes arguments as Windows' own version 5.1 does."""

import json
import os
import random
import shutil
import subprocess
import sys

import pytest

from tests.support.environments import ROOT, run

pytestmark = pytest.mark.skipif(not shutil.which("pwsh"), reason="needs PowerShell: conda-forge has it")

COPY = """
globalThis.sessionStorage = { getItem: () => null };
const { state } = await import("./state.js");
const { callCommand } = await import("./commands.js");
state.overview = { shell: "powershell", stateDir: "C:\\\\Users\\\\Ada's ПК" };
for (const text of JSON.parse(process.env.TEXTS)) {
  console.log(callCommand("shop", "--help", JSON.stringify({ text }), text));
}
"""


@pytest.mark.parametrize("passing", ["Standard", "Legacy"])
def test_an_apps_text_reaches_the_command_as_text(tmp_path, passing):
    choose = random.Random(1).choices
    texts = ["".join(choose("'‘’\"“\\$`;&|<>(){},@#%-.: a店😀", k=1 + length % 8)) for length in range(100)]
    texts = [text for text in texts if text != "-"]
    static, env = ROOT / "appduct/inspector/static", os.environ | {"TEXTS": json.dumps(texts)}
    commands = run(
        "node", "--experimental-detect-module", "--input-type=module", "-e", COPY, cwd=static, env=env
    )
    echo = tmp_path / "appduct"
    echo.write_text(f"#!{sys.executable} -IS\nimport json, sys\nprint(json.dumps([sys.argv[1:], input()]))")
    echo.chmod(0o700)
    script = tmp_path / "copied.ps1"
    script.write_text(f"$PSNativeCommandArgumentPassing = '{passing}'\n{commands}")
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off", "HOME": str(tmp_path)}
    env = os.environ | quiet | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    printed = run("pwsh", "-NoProfile", "-File", script, env=env, stdin=subprocess.DEVNULL)

    for text, (words, piped) in zip(texts, map(json.loads, printed.splitlines()), strict=True):
        name = text.replace('"', "*").replace("\\", "*")
        wait = [f"--wait-for={name}"] if name.startswith("-") else ["--wait-for", name]
        where = ["--state-dir", "C:\\Users\\Ada's ПК"]
        assert words == ["tools", "call", "--input", "-", *wait, *where, "--", "shop", "--help"]
        assert piped.isascii() and json.loads(piped) == {"text": text}
