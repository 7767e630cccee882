import pytest

from tests.core.test_logs import FAILED, entry, log
from tests.mcp.host import texts, value


@pytest.fixture
def app(daemon, raw_app):
    return raw_app(daemon).claim(run="one").declare()


def test_the_newest_fifty_or_the_fifty_after_a_cursor(host, app):
    log(app, 1, entry("first", "warn"), *["noise"] * 59)
    app.settle()

    def read(**arguments):
        page = value(host.use("logs", **arguments))
        return page["logs"][0]["seq"], page["cursor"], page["remaining"]

    assert [read(), read(since=0), read(last=2), read(problems=True)] == [
        (11, 60, 0),
        (1, 50, 10),
        (59, 60, 0),
        (1, 60, 0),
    ]
    assert '"console"' in value(host.use("logs", name="nothing"))["notes"][0]


def test_a_page_stays_under_32_kb_even_with_the_largest_entry(host, app):
    request = FAILED | {"method": "\0" * 128, "url": "\0" * 2048, "body": "\0" * 512}
    log(app, 1, *["x" * 4096] * 20)
    log(app, 21, entry("\0" * 4096, name="\0" * 4096, stack=["\0" * 512] * 16, request=request))
    app.settle()
    for arguments, expected in ({"since": 0}, {"remaining": 14}), ({}, {"omitted": 20}):
        result = host.use("logs", **arguments)
        assert len(texts(result)[0].encode()) < 32 * 1024
        assert value(result).items() >= expected.items()
    assert "is cut" in value(result)["notes"][-1]


def test_problems_from_before_a_reload_are_told_from_the_current_runs(host, app):
    log(app, 1, entry("old", "error"))
    app.leave(1000)
    app.resume(run="two").declare()
    assert "now in run 2, and none of these logs is" in value(host.use("logs", problems=True))["notes"][0]
    log(app, 1, entry("new", "error"))
    app.settle()
    page = value(host.use("logs", problems=True))
    assert [each["run"] for each in page["logs"]] == [1, 2]
    assert "only the logs from seq 2 on" in page["notes"][0]
