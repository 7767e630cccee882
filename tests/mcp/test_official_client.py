"""The official Python client drives the demo shop, on each transport and in each generation."""

import asyncio
import json
import os
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitResult

from appduct.app.shop import build_shop
from tests.mcp.host import MODERN
from tests.support.daemon import BIN, PATIENCE_SECONDS
from tests.support.raw_app import tool


@pytest.fixture
def daemon(start_daemon):
    return start_daemon(scheme="shop", policy={"destructive": "prompt"})


@pytest.fixture(params=["stdio-legacy", "stdio-auto", "http-legacy", "http-auto"])
def connect(request, daemon, start_http):
    transport, mode = request.param.split("-")
    http = start_http() if transport == "http" else None

    @asynccontextmanager
    async def connect(**options):
        async with httpx2.AsyncClient(timeout=PATIENCE_SECONDS, trust_env=False) as web:
            if http:
                web.headers.update(http.headers)
                server = streamable_http_client(http.url, http_client=web)
            else:
                server = StdioServerParameters(
                    command=str(BIN / "appduct"), args=["mcp"], env=dict(os.environ)
                )
            async with Client(server, mode=mode, read_timeout_seconds=PATIENCE_SECONDS, **options) as client:
                assert (client.protocol_version == MODERN) == (mode == "auto")
                yield client

    return connect


async def use(client, tool, /, **arguments):
    result = await client.call_tool(f"appduct_{tool}", arguments)
    assert not result.is_error, result.content
    answer = json.loads(result.content[0].text)
    assert result.structured_content == (None if tool == "call_tool" else answer)
    return answer


def test_the_shop_checks_out(connect):
    answers = ["accept", "decline"]

    async def answer(context, params):
        assert "clear_cart" in params.message
        return ElicitResult(action=answers.pop(), content={"allow": True})

    async def drive(shop):
        async with connect(elicitation_callback=answer) as client:
            assert len((await client.list_tools()).tools) == 10
            link = await use(client, "connect", target="none", alias="shop")
            await asyncio.to_thread(shop.connect, link["deepLink"])
            session = await use(client, "wait_for_session", sessionId=link["sessionId"])
            assert session == {"sessionId": link["sessionId"], "claimed": True, "alias": "shop"}

            declared = await use(client, "list_events", name="checkout_*")
            assert declared["events"][0]["signature"] == "checkout_completed { orderId: string }"

            for sku in ("B2", "C3"):
                await use(client, "call_tool", name="add_item", args={"sku": sku})
            first = await use(client, "events", name="cart.*", limit=1)
            rest = await use(client, "events", name="cart.*", since=first["cursor"])
            assert (first["remaining"], rest["remaining"]) == (1, 0)
            assert [event["payload"]["sku"] for event in first["events"] + rest["events"]] == ["B2", "C3"]

            card = {"card": "declined"}
            declined = await use(client, "call_tool", name="checkout", args=card, waitFor="checkout_*")
            assert declined["event"]["name"] == "checkout_failed"
            await use(client, "call_tool", name="checkout")
            paid = await use(client, "wait_for_event", name="checkout_*")
            assert paid["payload"] == {"orderId": "order-1001"}

            refused = await client.call_tool("appduct_call_tool", {"name": "clear_cart"})
            assert refused.content[0].text.startswith("consent_declined: ")
            assert (await use(client, "call_tool", name="clear_cart"))["items"] == []

    with build_shop() as shop:
        asyncio.run(drive(shop))


def test_progress_cancellation_and_the_deepest_structured_result(connect, daemon, raw_app):
    app = raw_app(daemon).claim().declare([tool("run")])
    deep = json.loads('{"a":' * 148 + "1" + "}" * 148)

    async def drive():
        reports = asyncio.Queue()
        async with connect() as client:
            calling = asyncio.create_task(
                client.call_tool(
                    "appduct_call_tool",
                    {"name": "run"},
                    progress_callback=lambda *report: reports.put(report),
                )
            )
            call = await asyncio.to_thread(app.receive)
            app.send("tool_call_progress", id=call["id"], progress=0.5, message="half")
            assert await asyncio.wait_for(reports.get(), PATIENCE_SECONDS) == (0.5, None, "half")
            calling.cancel()
            assert (await asyncio.to_thread(app.receive))["reason"] == "client_cancelled"

            app.post("deep", deep)
            assert (await use(client, "wait_for_event", name="deep"))["payload"] == deep

    asyncio.run(drive())
