"""What all commands share: flags, help, usage errors and exit codes."""

import json
import os
import shlex
import subprocess
from itertools import dropwhile
from pathlib import Path

import click
import pytest

from appduct import __version__
from appduct.cli.failures import exit_code
from appduct.cli.root import root
from tests.cli.running import APPDUCT, appduct
from tests.support.daemon import BIN, TWISTD
from tests.support.raw_app import tool

MANUAL = Path(__file__).parents[2] / "docs/4-reference/cli.md"


def walk(command=root, path=("appduct",)):
    yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from walk(command.get_command(context, name), (*path, name))


def parse(words):
    """Parses a command line down to its last verb, and runs nothing."""
    command, context = root, None
    while isinstance(command, click.Group):
        context = click.Context(command, parent=context)
        command, words = command.get_command(context, words[0]), words[1:]
    command.make_context("example", words, parent=context)


def test_version():
    assert appduct("--version") == (0, f"appduct {__version__}\n", "")


def test_every_help_has_an_example_that_parses():
    for path, command in walk():
        lines = command.get_help(click.Context(command)).splitlines()
        examples = [
            shlex.split(line[line.rindex(" ".join(path)) :])
            for line in dropwhile(lambda line: "Example" not in line, lines)
            if " ".join(path) in line
        ]
        assert examples, path
        for words in examples:
            parse(words[1:])


def test_the_manual_names_every_command_and_flag():
    manual = MANUAL.read_text()
    for path, command in walk():
        assert " ".join(path[1:]) in manual
        for parameter in command.params:
            assert isinstance(parameter, click.Argument) or parameter.opts[-1] in manual, (path, parameter)


@pytest.mark.parametrize("place", [0, 1, 2])
def test_global_flags_go_anywhere(daemon, monkeypatch, tmp_path, place):
    monkeypatch.setenv("APPDUCT_STATE_DIR", str(tmp_path))
    words = ["daemon", "status"]
    words[place:place] = ["--json", "--pretty", "--no-color", "--state-dir", daemon.state_dir]
    outcome = appduct(*words)
    assert outcome.data["daemon"]["pid"] == daemon.process.pid
    assert outcome.out.startswith('{\n  "ok": true,\n')


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("tools ls --limit 0", "--limit"),
        ("tools ls --limit -1", "--limit"),
        ("tools ls --limit", "--limit"),
        ("tools ls --limit 1.5", "--limit"),
        ("tools ls --groups --filter x", "--groups"),
        ("events ls --offset -1", "--offset"),
        ("events since", "Pass 0"),
        ("tools call add sku=A1 --input {}", "not both"),
        ("tools call add sku=A1 sku=B2", "twice"),
        ("events since 0 --name a* --name=b*", "--name is given twice"),
        ("events wait --name a --timeout 5d", "such as 5s"),
        ("events since shop", "CURSOR"),
        ("events since 99999999999999999999999", "CURSOR"),
        ("events tail --payload-max-bytes 0", "--payload-max-bytes"),
        ("events tail --name ''", "--name"),
        ("events wait", "--name"),
        ("tools call", "NAME"),
        ("tools call a b c", "Too many"),
        ("tools call add '{\"a\": 1}'", "--input"),
        ("tools call add --wait-timeout 5", "--wait-for"),
        ("tools call add --inptu {}", "--input"),
        ("sessions ls --state-dir ''", "--state-dir"),
        ("sesions ls", "sessions"),
        ("tools", "command"),
    ],
)
def test_a_usage_error_names_its_cause_and_starts_no_daemon(state_dir, line, named):
    outcome = appduct("--json", *shlex.split(line))
    assert (outcome.code, outcome.error["type"]) == (64, "usage_error")
    assert named in outcome.error["message"]
    assert os.listdir(state_dir) == ["config.json"]


def test_a_usage_error_is_json_when_the_flag_comes_after_the_mistake():
    assert appduct("tools", "nope", "--json").error["type"] == "usage_error"


def test_without_json_an_error_goes_to_stderr_and_says_what_to_do():
    code, out, err = appduct("tools", "ls", "--limit", "0")
    assert (code, out) == (64, "")
    assert err.startswith("usage_error: ") and err.endswith("Try `appduct tools ls --help`.\n")


def test_exit_codes():
    expected = {
        1: ["internal_error", "something_new"],
        3: ["assertion_error"],
        64: ["usage_error"],
        65: ["validation_error", "invalid_request"],
        66: ["inspection_error"],
        69: ["delivery_error", "build_error"],
        70: ["connection_error"],
        71: ["no_session", "ambiguous_session", "unknown_session", "session_not_active", "session_suspended"],
        72: ["tool_timeout", "tool_not_found", "tool_of_a_new_kind"],
        77: ["policy_denied"],
    }
    for code, types in expected.items():
        assert set(map(exit_code, types)) == {code}


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("appduct ev", ["events"]),
        ("appduct tools c", ["call"]),
        ("appduct events since --pa", ["--payload-max-bytes"]),
    ],
)
def test_completion(typed, offered):
    asked = {"_APPDUCT_COMPLETE": "bash_complete", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    assert appduct(env=os.environ | asked).out.split() == [f"plain,{word}" for word in offered]


@pytest.mark.parametrize("closing", ["<&-", ">&-", "2>&-"])
def test_a_closed_stream_does_not_change_the_outcome(daemon, closing):
    assert appduct("tools", "call", "any", program=["sh", "-c", f'"$0" "$@" {closing}', *APPDUCT]).code == 71


def test_a_closed_pipe_ends_a_command_quietly(daemon):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*APPDUCT, "sessions", "ls"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_closed_pipe_does_not_turn_a_failure_into_success(daemon):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*APPDUCT, "tools", "ls", "--json"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (71, b"")


@pytest.mark.parametrize("line", ["tools ls --json", "tools describe nope", "tools ls --limit", "--help"])
def test_the_twistd_plugin_gives_the_same_output_and_exit_code(daemon, raw_app, tmp_path, line):
    raw_app(daemon).claim().declare([tool("sum")])
    assert appduct(*line.split(), program=[*TWISTD, "appduct-cli"], cwd=tmp_path) == appduct(*line.split())
    assert not list(tmp_path.iterdir())


def test_python_dash_m():
    outcome = appduct("nope", "--json", program=[BIN / "python", "-m", "appduct"])
    assert (outcome.code, json.loads(outcome.out)["ok"]) == (64, False)
