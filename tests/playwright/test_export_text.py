"""The half of tests/export/test_text.py that needs Node."""

import json

from tests.export.formatters import assert_formatted
from tests.export.test_text import echoes, odd_page
from tests.support.environments import run

STAND_INS = """
import { deepStrictEqual } from "node:assert";
import { readFileSync } from "node:fs";
const calls = JSON.parse(readFileSync("calls.json", "utf8"));
let [made, checked] = [0, 0];
const connect = () => ({ call: (_, args) => (deepStrictEqual(args, calls[made][0]), calls[made++][1]) });
const expect = (actual) => ({ toEqual: (expected) => (checked++, deepStrictEqual(actual, expected)) });
const test = (_, body) => body().then(() => console.log(made, checked));
"""


def test_typescript_sends_and_expects_the_very_values(tmp_path):
    recording, calls = echoes(1, 300)
    source = recording.export("spec.ts")
    (tmp_path / "calls.json").write_text(json.dumps(calls))
    (tmp_path / "calls.mjs").write_text(STAND_INS + source.partition("\n\n")[2])
    assert run("node", "calls.mjs", cwd=tmp_path) == f"300 {sum(result is not None for _, result in calls)}\n"
    files = [tmp_path / "calls.spec.ts", tmp_path / "page.spec.ts"]
    for file, text in zip(files, [source, odd_page(1, 60).export("spec.ts")], strict=True):
        file.write_text(text)
        assert text.replace("\n", "").isprintable()
    assert_formatted(tmp_path, files)
