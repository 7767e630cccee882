"""An app's text stays text, in the page and in a shell."""

import json
import os
import random
import re
import subprocess

import pytest
from playwright.sync_api import expect

from appduct.protocol.glob import Glob
from tests.inspector.browser.pages import button, copied, log, open_tool, post
from tests.support.daemon import BIN, PATIENCE_SECONDS
from tests.support.raw_app import tool

MARKUP = "<img src=x onerror=alert(1)><b>\u202e"
SHELL = "'; touch made; \\'; touch made; $(touch made) `touch made` \"!! ~ * \n touch made \x1b[201~\r"
SHELLS = "sh", "bash", "zsh", "fish"


def start(command, directory, shell):
    env = {"PATH": f"{BIN}:{os.environ['PATH']}", "HOME": str(directory)}
    return subprocess.Popen([shell, "-c", command], cwd=directory, env=env, stdout=subprocess.PIPE, text=True)


def output(process):
    text = process.communicate(timeout=PATIENCE_SECONDS)[0]
    assert process.returncode == 0
    return text


def test_markup_is_shown_and_never_parsed(daemon, raw_app, visit):
    schema = {"properties": {MARKUP: {"enum": [MARKUP], "description": MARKUP, "default": MARKUP}}}
    app = raw_app(daemon).claim(run="r1", device_model=MARKUP)
    app.declare(
        [tool("a", description=MARKUP, input_schema=schema)],
        [{"name": MARKUP, "description": MARKUP, "payload_schema": schema}],
    )
    post(app, 1, (MARKUP, {MARKUP: MARKUP}))
    log(app, 1, "error", MARKUP, name=MARKUP, stack=[MARKUP], ts=1e300)
    page = visit("Sessions")

    def check():
        expect(page.locator("main")).to_contain_text(MARKUP[:-1] + "\\u202e")
        assert page.locator("main img, main b").count() == 0
        assert "\u202e" not in page.locator("body").text_content()

    check()
    page.get_by_role("link", name="Timeline").click()
    for kind in "event", "log":
        page.locator(f".row.{kind}").click()
        check()
    page.get_by_role("link", name="Declared events").click()
    page.locator("summary").click()
    expect(page.get_by_text("Payload schema")).to_be_visible()
    check()
    page.get_by_role("link", name="Tools").click()
    open_tool(page, "a")
    button(page, "Call").click()
    app.send("tool_error", id=app.receive()["id"], error={"type": "tool_execution_error", "message": MARKUP})
    expect(page.get_by_text("tool_execution_error")).to_be_visible()
    check()


@pytest.mark.parametrize("shell", SHELLS[1:])
def test_copied_commands_do_in_a_real_shell_what_the_page_did(daemon, raw_app, visit, tmp_path, shell):
    app = raw_app(daemon).claim(run="r1")
    app.declare(
        [tool("--help", input_schema={"additionalProperties": True})], [{"name": SHELL, "description": "d"}]
    )
    post(app, 1, "other", (SHELL, "wanted"))
    for number in 1, 2, 3:
        log(app, number, "info", f"message {number}", name=SHELL)
    page, commands = visit("Timeline"), []

    def run_copied():
        commands.append(copied(page, "the command"))
        return start(commands[-1], tmp_path, shell)

    page.locator(".row.event").last.click()
    assert "wanted" in output(run_copied())
    for message in "message 1", "message 2":
        page.locator(".row.log", has_text=message).click()
        assert re.findall(r"message \d", output(run_copied())) == [message]
    page.get_by_role("link", name="Declared events").click()
    page.locator("summary").first.click()
    assert "wanted" in output(run_copied())

    page.get_by_role("link", name="Tools").click()
    open_tool(page, "--help")
    page.get_by_label("The args as JSON").fill(
        json.dumps({SHELL: SHELL + "\u202e\x9b"}, indent=2, ensure_ascii=False)
    )
    calling = run_copied()
    assert app.answer("done")["args"] == {SHELL: SHELL + "\u202e\x9b"}
    assert output(calling) == '"done"\n'
    assert all(command.isprintable() for command in commands)
    assert not (tmp_path / "made").exists()


def test_any_word_reaches_a_command_unchanged_in_each_shell(daemon, visit, tmp_path):
    choose = random.Random(1).choices
    words = ["".join(choose("'\\\"$`!;&|<>(){}[]*?~#%^= aé", k=length % 8)) for length in range(200)]
    script = "async (words) => (await import('./commands.js')).command('x', words)"
    command = visit("Sessions").evaluate(script, words).replace("appduct x", "printf '%s\\n'", 1)
    for shell in SHELLS:
        assert output(start(command, tmp_path, shell)).split("\n")[: len(words)] == words, shell


def test_the_pages_patterns_and_json_agree_with_pythons(daemon, visit):
    chance, page = random.Random(1), visit("Sessions")
    pairs = [
        ["".join(chance.choices(letters, k=chance.randrange(6))) for letters in ("ab*?", "ab?")]
        for _ in range(3000)
    ]
    script = """async (pairs) => {
        const { glob } = await import("./text.js");
        return pairs.map(([pattern, name]) => glob(pattern)(name));
    }"""
    assert page.evaluate(script, pairs) == [Glob(pattern).matches(name) for pattern, name in pairs]

    def value(depth):
        text = "".join(chance.choices('{}[],:"\\ \n\u2028a', k=chance.randrange(4)))
        inner = [value(depth - 1) for _ in range(chance.randrange(4) if depth else 0)]
        return chance.choice(
            [text, 10**30, None, inner, {f"{text}{at}": each for at, each in enumerate(inner)}]
        )

    values = [{"a": value(4), "b": value(2)} for _ in range(300)]
    script = """async (texts) => {
        const { pretty, compact, members, object } = await import("./json.js");
        return texts.map((text) => [pretty(text), compact(text), object([...members(text)])]);
    }"""
    results = page.evaluate(script, [json.dumps(each, ensure_ascii=False) for each in values])
    assert [[json.loads(text) for text in texts] for texts in results] == [[each] * 3 for each in values]
