"""What can be read of a session that has ended, or of a daemon that has."""

import pytest

from tests.core.test_relaunches import DAY, phone, with_token_of
from tests.core.timelines import Launch, Reader, read, words
from tests.core.world import START, restored


@pytest.fixture
def expired(world):
    run = Launch(world, alias="shop").post("a").log("crashed", "error")
    run.app.leave()
    world.clock.advance(600)
    assert world.call("sessions.list") == []
    return run.app


def is_empty(world):
    return not any(budget.used for budget in world.sessions.budgets.values())


def test_an_expired_sessions_history_can_be_read_for_a_day(world, expired):
    world.clock.advance(DAY - 1)
    for query in {"selector": "shop"}, {"selector": expired.id}, {}:
        page = read(world, **query)
        assert (words(page), page.get("ended", False)) == ("a crashed interrupted", bool(query))
    assert "The timeline still has" in world.refusal("logs.since", selector="shop").message
    assert words(read(world, skipExpired=True)) == ""
    world.clock.advance(1)
    assert (world.refusal("timeline.read", selector="shop").type, is_empty(world)) == (
        "unknown_session",
        True,
    )


def test_the_next_session_of_that_app_takes_it_on_and_released_reads_start_with_their_session(world, expired):
    reader = Reader(world, selector="shop")
    reader.read()
    Launch(world, "r2", "shop").post("b")
    assert (words(read(world, selector="shop")), reader.read()) == ("a crashed interrupted run1 b", "run1 b")
    assert [each["data"]["name"] for each in world.call("events.since")["events"]] == ["b"]
    assert world.call("logs.since")["logs"] == []


def test_so_does_the_next_session_of_a_pairing(world):
    old = phone(world)
    world.clock.advance(600)
    with_token_of(old, "r2").batch(1, "d")
    assert words(read(world, selector="pixel-8")) == "a b c run1 d"


def test_another_app_that_takes_the_alias_gets_none_of_it(world, expired):
    cursor = read(world, selector="shop")["cursor"]
    Launch(world, "r2", "shop", project="/other").post("b")
    assert words(read(world, selector="shop")) == "b"
    assert world.refusal("timeline.read", selector="shop", cursor=cursor).type == "invalid_request"
    assert words(read(world, selector=expired.id)) == "a crashed interrupted"


@pytest.mark.parametrize("ending", ["prune", "revoke", "revoke its heir"])
def test_revoking_or_pruning_drops_it_and_a_reader_is_told_what_it_did_not_get(world, ending):
    run, reader = Launch(world, alias="shop"), Reader(world)
    reader.read()
    run.post("a", "b").app.leave("app_closed")
    world.clock.advance(600)
    if ending == "revoke its heir":
        Launch(world, "r2", "shop")
    world.call("sessions.prune") if ending == "prune" else world.call("sessions.revoke", selector="shop")
    assert (words(read(world)), is_empty(world)) == ("", True)
    assert (reader.read().split()[0], reader.read()) == ("-2event", "")


def test_a_reader_is_told_of_sessions_of_which_nothing_is_left(world):
    reader = Reader(world)
    Launch(world, alias="seen")
    reader.read()
    world.call("sessions.revoke")
    for _ in range(257):
        world.call("sessions.revoke", selector=world.app().id)
    assert (reader.read(), reader.read()) == ("session_gone session_gone", "")
    assert len(world.sessions.by_serial) == 256


@pytest.mark.parametrize(
    ("is_clean", "has_read_all", "expected"),
    [(True, True, ""), (True, False, "-1call"), (False, True, "-?call")],
)
def test_a_cursor_goes_on_after_a_restart(tmp_path, is_clean, has_read_all, expected):
    world, store, restarts = restored(tmp_path, START)
    run, reader = Launch(world).post("a").log("b"), Reader(world, selector="api")
    run.call()()()
    assert reader.read() == "a b work#1:ok"
    if not has_read_all:
        run.call()()()
    restarts.stopService() if is_clean else store.close()

    reader.world, store, _ = restored(tmp_path, START + 1)
    assert reader.read() == expected
    again = Launch(reader.world, claim={"continued": True, "posted": 1, "logs_posted": 1})
    again.post("a").log("b").post("c").call()()()
    assert reader.read().split("#")[0] == "c work"
    store.close()


def test_a_cursor_of_a_history_that_a_restart_lost_goes_on_with_the_apps_next_session(tmp_path):
    world, _, restarts = restored(tmp_path, START)
    run, reader = Launch(world), Reader(world, selector="api")
    reader.read()
    run.post("unread").app.leave()
    world.clock.advance(600)
    restarts.stopService()

    reader.world, store, _ = restored(tmp_path, START + 700)
    Launch(reader.world, "r2").post("b")
    assert reader.read() == "session_gone b"
    store.close()
