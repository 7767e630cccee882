import asyncio
import time

import attrs
import pytest

from appduct.app.shop import build_shop
from appduct.client import AppductError, link, link_async, wait_for_session, wait_for_session_async
from tests.support.daemon import PATIENCE_SECONDS


def test_a_link_leads_to_a_client_of_its_own_daemon(daemon, peer, meanwhile, tmp_path, monkeypatch):
    tmp_path.chmod(0o777)
    monkeypatch.setenv("APPDUCT_STATE_DIR", str(tmp_path))
    made = link(scheme="shop", alias="till", ttl_seconds=900, state_dir=daemon.state_dir)
    assert made.deep_link.startswith("shop://")
    assert 600 < made.expires_at - time.time() <= 901
    assert "shop://" not in repr(made)
    waiting = meanwhile(wait_for_session, made)
    with build_shop() as shop:
        shop.connect(made.deep_link)
        with waiting.result(PATIENCE_SECONDS) as app:
            assert (app.session_id, app.alias, app.tool("checkout").group) == (
                made.session_id,
                "till",
                "orders",
            )


def test_the_same_from_asyncio(daemon):
    async def pair(shop):
        made = await link_async(scheme="shop")
        connecting = asyncio.to_thread(shop.connect, made.deep_link)
        app, _ = await asyncio.gather(wait_for_session_async(made), connecting)
        async with app:
            return await app.call("get_cart")

    with build_shop() as shop:
        assert asyncio.run(pair(shop))["totalCents"] > 0


def test_a_pages_link_has_its_url_and_script(daemon):
    made = link(target="web", url="http://localhost:5173/")
    assert made.deep_link.startswith("http://localhost:5173/#appduct=")
    assert made.deep_link.partition("=")[2] in made.script
    assert len(made.qr().splitlines()) > 10


def test_a_wrong_argument_is_named(daemon):
    with pytest.raises(AppductError, match="`ttl_seconds`"):
        link(scheme="shop", ttl_seconds=0)


def test_a_wait_that_runs_out_has_its_targets_hint(daemon):
    made = attrs.evolve(link(scheme="shop"), delivered_to="ios-sim")
    with pytest.raises(AppductError, match=r"tool_timeout.*Open in"):
        wait_for_session(made, timeout_ms=1)


def test_a_session_that_is_away_can_be_waited_for(peer, meanwhile):
    peer.leave()
    waiting = meanwhile(wait_for_session, "phone")
    peer.resume().declare()
    with waiting.result(PATIENCE_SECONDS) as app:
        assert app.session().state == "active"
