import json
import re
from pathlib import Path

import pytest

from tests.cli.running import appduct
from tests.client.projects import run_pytest


def data_of(report):
    return json.loads(re.search('id="report"[^>]*>(.*)</script>', report.read_text())[1])


@pytest.fixture
def app(start_daemon, raw_app):
    return raw_app(start_daemon(redactKeys=["cardPin"]), alias="shop").claim().declare()


def test_it_writes_a_redacted_report_and_overwrites_only_when_forced(app, tmp_path):
    out = tmp_path / "bug.html"
    app.post("paid", {"card_pin": "4711", "sku": "A1"})
    app.settle()
    assert appduct("export", "--out", out, "--json").data == {"path": str(out)}
    report = data_of(out)
    assert report["title"] == "shop"
    assert json.loads(report["entries"][0]["payload"]) == {"card_pin": "[redacted]", "sku": "A1"}

    out.write_text("mine")
    code, _, err = appduct("export", "--out", out)
    assert (code, out.read_text()) == (64, "mine") and "--force" in err
    assert appduct("export", "--out", out, "--force").code == 0 and out.read_text() != "mine"
    assert list(tmp_path.iterdir()) == [out]


def test_a_failed_export_says_why_and_leaves_no_file(app, tmp_path):
    for name, cause in ("a.txt", "must end in"), ("test_a.py", "has no call"), ("no/a.html", "No such file"):
        assert cause in appduct("export", "--out", tmp_path / name, "--json").error["message"]
    assert list(tmp_path.iterdir()) == []


def test_a_failed_test_says_where_its_report_is(app, tmp_path):
    app.post("earlier")
    app.settle()
    source = """
def test_it(appduct_app):
    appduct_app.call("missing", timeout_ms=1)
"""
    output = run_pytest(tmp_path, {"test_it.py": source}).stdout
    path = Path(re.search("in a browser, open (.*)", output)[1])
    assert path.parent == tmp_path / ".pytest_cache/d/appduct"
    assert {entry["name"] for entry in data_of(path)["entries"]} == {"missing"}
