from tests.support.raw_app import tool


def test_users_json_reaches_the_page_as_text_and_all_else_as_the_daemon_gave_it(api, daemon, raw_app):
    app = raw_app(daemon).claim(run="r1").declare([tool("pay")])
    call = daemon.rpc.send("tools.call", name="pay", args={"id": 9007199254740993})
    app.send_with_raw("tool_result", "result", "1.10", id=app.receive()["id"])
    daemon.rpc.result(call)
    app.send("event_batch", first=1, events=[{"name": "a", "ts": 1, "payload": "x"}, {"name": "b", "ts": 1}])
    app.settle()
    page = daemon.call("timeline.read")
    page["entries"][0] |= {"args": '{"id": 9007199254740993}', "result": "1.10"}
    page["entries"][1] |= {"payload": '"x"'}
    assert api.ask("timeline.read") == page
