import json
from random import Random

import pytest

from appduct.mcp.images import MOST_IMAGES, detach_images
from tests.mcp.host import value
from tests.support.images import DATA, IMAGE, SVG


def call(host, app, result, arguments=None, **fields):
    started = host.start("call_tool", {"name": "run", **(arguments or {})})
    app.send("tool_result", id=app.receive()["id"], result=result, **fields)
    return host.result(started)["content"]


def test_an_image_is_sent_once_and_whole_though_the_rest_is_redacted(host, app):
    first, _, image = call(host, app, {"shots": [IMAGE | {"width": 1}], "password": "hunter2"}, redact=True)
    assert image == IMAGE
    assert json.loads(first["text"]) == {
        "shots": [IMAGE | {"data": "[image 1, attached]", "width": 1}],
        "password": "[redacted]",
    }


def test_a_failed_wait_still_has_the_image(host, app):
    text, image = call(host, app, IMAGE, {"waitFor": "never", "waitTimeoutMs": 1})
    assert image == IMAGE and DATA[:20] not in text["text"]


def test_only_real_raster_data_escapes_redaction(host, app):
    first, _ = call(host, app, [SVG, IMAGE | {"data": "Bearer abcdef123456"}], redact=True)
    assert json.loads(first["text"]) == [SVG, IMAGE | {"data": "Bearer [redacted]"}]


def test_the_timeline_has_no_base64_for_an_agent_and_all_of_it_for_a_program(daemon, host, app):
    call(host, app, {"shot": IMAGE, "after": "it"})
    for cap in 4096, 100_000:
        entries = json.dumps(value(host.use("timeline", payloadMaxBytes=cap))["entries"])
        assert " bytes]" in entries and "after" in entries and DATA[:20] not in entries
    assert value(host.use("timeline", text=DATA[:12]))["entries"] == []
    assert daemon.call("timeline.read")["entries"][0]["result"]["shot"] == IMAGE


@pytest.mark.parametrize(
    "written",
    [
        json.dumps(IMAGE, indent=2, sort_keys=True).replace("/", "\\/"),
        json.dumps(IMAGE | {"data": f"data:image/png;base64,{DATA}"}),
        json.dumps(IMAGE | {"data": f"{DATA[:76]}\n{DATA[76:]}\n", "mimeType": "image/jpeg"}),
    ],
    ids=["escaped", "data URL", "wrapped and mislabelled"],
)
def test_each_platforms_way_of_writing_it(written):
    assert detach_images(written.encode())[1] == [IMAGE]


def test_images_are_found_at_any_depth_and_nothing_else_changes():
    random = Random(1)
    leaves = [IMAGE, SVG, json.dumps(IMAGE), {"type": "image"}, {"data": DATA}, '"}{\\', 1.5, None]

    def grow(depth):
        if not depth or random.random() < 0.3:
            return random.choice(leaves)
        items = [grow(depth - 1) for _ in range(random.randrange(4))]
        return items if random.random() < 0.5 else dict(zip(("data", "type", "{"), items, strict=False))

    for _ in range(200):
        text = json.dumps(grow(3), separators=(",", ":"))
        expected, count = text, text.count(image := json.dumps(IMAGE, separators=(",", ":")))
        for number in range(1, count + 1):
            expected = expected.replace(image, image.replace(DATA, f"[image {number}, attached]"), 1)
        assert detach_images(text.encode()) == (expected.encode(), [IMAGE] * count)
    assert len(detach_images(json.dumps([IMAGE] * 30).encode())[1]) == MOST_IMAGES
