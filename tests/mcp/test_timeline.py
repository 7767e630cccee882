import pytest

from tests.core.test_logs import entry, log
from tests.mcp.host import texts, value


@pytest.fixture
def app(daemon, raw_app):
    return raw_app(daemon, alias="shop").claim(run="one").declare()


def test_the_newest_fifty_or_the_fifty_after_a_cursor(host, app):
    app.post("first")
    log(app, 1, *["noise"] * 59)
    app.settle()

    def read(**arguments):
        page = value(host.use("timeline", **arguments))
        return len(page["entries"]), page["remaining"]

    first = value(host.use("timeline", limit=1))
    assert first["entries"][0].keys() == {"kind", "alias", "run", "ts", "seq", "name"}
    assert [read(), read(cursor=first["cursor"]), read(last=0, waitMs=1)] == [(50, 0), (50, 9), (0, 0)]
    assert read(kinds=["event", "call"]) == read(kinds="event") == read(text="FIRST") == (1, 0)
    for wrong in [], ["logs"], [["log"]]:
        assert (
            "a list in which each is one of call, event, log" in texts(host.use("timeline", kinds=wrong))[0]
        )


def test_a_page_stays_under_32_kb_and_tells_what_is_missing(host, app):
    for _ in range(20):
        app.post("big", "x" * 100_000)
    app.settle()
    result = host.use("timeline")
    page = value(result)
    assert len(texts(result)[0].encode()) < 32 * 1024 and page["entries"][0]["truncated"]
    assert page["omitted"] + len(page["entries"]) == 20 and page["notes"][0].startswith("omitted: ")

    log(app, 3, entry("\0" * 4096, name="\0" * 4096, stack=["\0" * 512] * 16))
    app.settle()
    gap = value(host.use("timeline", cursor=page["cursor"]))
    assert (gap["dropped"], gap["entries"][0]["kind"]) == (2, "gap") and "missing" in gap["notes"][0]
    result = host.use("timeline", cursor=gap["cursor"])
    assert len(texts(result)[0].encode()) < 32 * 1024 and "is cut" in value(result)["notes"][-1]
