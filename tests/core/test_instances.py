"""Runs that say who they are."""

import pytest

from appduct.protocol.closes import Close
from tests.core.test_relaunches import answer_check, launch, listed, refusal
from tests.support.raw_app import tool


def tab(world, instance, run):
    return launch(world, run, claim={"instance": instance})


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_tabs_that_reload_together_each_keep_their_session(world, order):
    before = {name: tab(world, name, f"{name}1") for name in "ab"}
    for each in before.values():
        each.leave("app_closed")
    after = {name: tab(world, name, f"{name}2") for name in order}
    assert [after[name].id for name in "ab"] == [before[name].id for name in "ab"]


def test_a_tab_that_is_back_before_its_old_socket_has_closed_takes_no_other_session(world):
    first, second = tab(world, "a", "a1"), tab(world, "b", "b1")
    first.leave("app_closed")
    call = world.rpc.send("tools.call", selector=first.id, name="work", args={})
    reloaded = tab(world, "b", "b2")
    second.leave("app_closed")
    world.clock.advance(0)
    reloaded.declare([tool("work")])
    world.clock.advance(10)
    assert (reloaded.id, reloaded.socket.frames) == (second.id, [])
    assert world.rpc.error(call).type == "session_suspended"


def test_a_duplicated_tab_is_new_and_is_given_an_id_of_its_own(world):
    original = tab(world, "a", "a1")
    copy = tab(world, "a", "c1")
    answer_check(original)
    given = copy.ack["instance"]
    assert (copy.ack["alias"], given != "a", "instance" in original.ack) == ("api-2", True, False)
    assert launch(world, "c1", claim={"instance": "a"}).ack["instance"] == given
    original.leave("app_closed")
    world.sessions.by_id[copy.id].socket.abandon()
    again = tab(world, given, "c2")
    world.clock.advance(1)
    assert again.id == copy.id


def test_a_new_tab_takes_a_session_that_is_away_but_not_the_call_that_was_held_for_it(world):
    closed = tab(world, "a", "a1")
    closed.leave("app_closed")
    call = world.rpc.send("tools.call", name="work", args={})
    other = tab(world, "b", "b1")
    error = world.rpc.error(call)
    assert (other.id, other.socket.frames, error.type) == (closed.id, [], "session_suspended")
    assert "was not sent" in error.message


def test_a_held_call_goes_to_the_same_tabs_next_run(world):
    tab(world, "a", "a1").leave("app_closed")
    call = world.rpc.send("tools.call", name="work", args={})
    tab(world, "a", "a2").answer("done")
    assert world.rpc.result(call)["result"] == "done"


def test_a_new_tab_does_not_wait_for_or_displace_a_frozen_one(world):
    frozen = tab(world, "a", "a1")
    assert (tab(world, "b", "b1").ack["alias"], frozen.socket.frames) == ("api-2", [])


@pytest.mark.parametrize(("is_alive", "alias"), [(True, "api-2"), (False, "api")])
def test_a_busy_program_whose_process_lives_is_not_displaced(world, is_alive, alias):
    busy = launch(world, "r1", pid=7)
    world.running_pids.update([7] * is_alive)
    copy = launch(world, "r2", pid=8)
    world.clock.advance(1)
    assert (copy.ack["alias"], busy.socket.is_abandoned) == (alias, not is_alive)


def test_no_app_can_push_seq_past_what_json_holds(world):
    for number in range(300):
        app = launch(world, f"r{number}", claim={"posted": 2**48, "logs_posted": 2**48})
        app.leave()
    app = launch(world, "last")
    assert refusal(lambda: app.batch(2**48, "far")) is Close.INVALID_MESSAGE
    app.batch(1, "near")
    assert world.call("events.since")["events"][0]["seq"] < 2**53
    assert listed(world) == [("api", 301, "active")]


@pytest.mark.parametrize(("pins", "stranded"), [([], []), (["sha256/new"], []), (["sha256/old"], ["api"])])
def test_a_program_with_other_pins_built_in_cannot_return_under_a_new_key(world, pins, stranded):
    launch(world, "r1", pins=pins).leave("daemon_restart")
    assert world.sessions.paired_with_another_key("sha256/new") == stranded
