"""An app's text stays text, and the code is as its formatter would leave it."""

import ast
import json
import random
import re

from appduct.export import code
from appduct.export.patterns import escape, url_pattern
from appduct.export.python import Python
from tests.export.formatters import assert_formatted
from tests.export.recording import Recording

PIECES = [
    *"\"'\\`/\n\r\0\u2028\u202e$*(é茶 ",
    "${x}",
    "{x}",
    "*/",
    '"""',
    "\U000e0041",
    "__proto__",
    "pay",
    "cart total",
]


def some_text(rng):
    return "".join(rng.choices(PIECES, k=rng.choice([1, 2, 5, 20])))


def some_json(rng, depth=3):
    kind = rng.randrange(7 if depth else 3)
    if kind < 2:
        return some_text(rng)
    if kind == 2:
        return rng.choice([None, True, 0, -1.5, 1e-7, 1e21, 2.0])
    if kind == 3:
        return [rng.randrange(9999) for _ in range(rng.randrange(30))]
    members = [some_json(rng, depth - 1) for _ in range(rng.randrange(4))]
    return members if kind == 4 else {some_text(rng)[:9]: each for each in members}


def echoes(seed, count):
    """Calls whose args and results hold odd text."""
    rng = random.Random(seed)
    recording, calls = Recording(), [({"value": some_json(rng)}, some_json(rng)) for _ in range(count)]
    for args, result in calls:
        recording.call("finish", args, result)
    return recording, calls


def odd_page(seed, count):
    """Odd text in every other place that a test takes text from."""
    rng, page = random.Random(seed), Recording(is_page=True)

    def text():
        return "a" + some_text(rng)

    def target():
        roles = ["button ", "listitem ", "row a | ", "text 1 ", "", "#"]
        return " > ".join(rng.choice(roles) + text() for _ in range(rng.choice([1, 1, 2])))

    for _ in range(count):
        steps = {"click": target(), "accept": True, "text": text()}, {"fill": target(), "text": text()}
        page.act(
            *steps, {"wait": target()}, {"press": "a"}, changed=[f"+ {target()}", f"~ textbox A = {text()}"]
        )
        page.post(text(), some_json(rng, 1))
        page.navigate(f"Went to /{text()}")
        page.call("mock", {"url": text(), "body": some_json(rng, 1), "delayMs": 5})
        page.fail("finish", {"password": "hunter2!"}, text())
        page.fail("act", {"steps": [{"click": "a"}]}, text())
    return page


def test_python_sends_and_expects_the_very_values(tmp_path):
    recording, calls = echoes(1, 60)
    sent, results = [], (result for _, result in calls)

    class App:
        def call(self, name, args):
            sent.append(args)
            return next(results)

    source, scope = recording.export(), {}
    exec(source, scope)
    scope["test_finish"](App())
    assert sent == [args for args, _ in calls]
    assert source.count("    assert ") == sum(result is not None for _, result in calls)
    files = [tmp_path / "test_calls.py", tmp_path / "test_page.py"]
    for file, text in zip(files, [source, odd_page(1, 15).export()], strict=True):
        file.write_text(text)
        assert text.replace("\n", "").isprintable()
    # This also finds any name that an app's text has become.
    assert_formatted(tmp_path, files)


def test_a_pattern_matches_the_very_text():
    rng = random.Random(2)
    for text in (some_text(rng) for _ in range(200)):
        call = ast.parse(Python().flat(code.Pattern(escape(text))), mode="eval").body
        assert re.fullmatch(ast.literal_eval(call.args[0]), text), json.dumps(text)


def test_a_route_matches_what_its_mock_did():
    def matched(mocked):
        addresses = ["/api/pay", "/api/pay?a=1", "/api/payments", "/v2/api/pay"]
        return [
            each for each in addresses if re.search(url_pattern(mocked).source, f"http://shop.test{each}")
        ]

    assert matched("/api/pay") == matched("http://shop.test/api/pay") == ["/api/pay", "/api/pay?a=1"]
    assert matched("*/pay") == ["/api/pay", "/api/pay?a=1", "/v2/api/pay"]
    assert matched("/api/*") == ["/api/pay", "/api/pay?a=1", "/api/payments"]
    assert len(matched("*")) == 4
