import pytest

from appduct.protocol.errors import AppductError
from tests.export.recording import Recording
from tests.support.images import IMAGE

UUID = "0b9f2c1e-52aa-4f6e-9d53-7a1c0e3b8d44"


@pytest.fixture
def app():
    return Recording()


@pytest.fixture
def page():
    return Recording(is_page=True)


def test_a_call_has_its_result_and_events_asserted_and_a_look_is_left_out(app):
    app.call("add_todo", {"title": "Tea"}, {"id": 7, "title": "Tea"})
    app.call("list_todos", result=[])
    app.post("todo.added", {"createdAt": "now 12", "key": UUID, "count": 1})
    assert app.export("spec.ts") == (
        """import { expect, test } from "@playwright/test";
import { connect } from "appduct/client";

test("add_todo", async () => {
  const app = await connect("shop");

  const addTodo = await app.call("add_todo", { title: "Tea" });
  expect(addTodo).toEqual({ id: expect.any(Number), title: "Tea" });
  const todoAdded = await app.waitForEvent("todo.added");
  expect(todoAdded.payload).toEqual({
    createdAt: expect.any(String),
    key: expect.any(String),
    count: 1,
  });
});
"""
    )


def test_a_generated_id_is_passed_on_even_from_a_look(app):
    app.call("list_todos", result=[{"id": UUID}])
    app.call("add_todo", result={"id": 1})
    app.call("finish", {"after": UUID, "todoId": 1, "userId": 1, "count": 1})
    lines = "".join(app.lines())
    assert lines.startswith('list_todos = appduct_app.call("list_todos")add_todo = ')
    assert (
        '{"after": list_todos[0]["id"], "todoId": add_todo["id"], "userId": 1, "count": 1}'
        in lines.replace(',"', ', "').replace(",}", "}")
    )


def test_what_a_last_step_waited_for_is_asserted_once(page):
    page.act({"click": "button Pay"}, {"wait": "heading Thanks"}, changed=["+ heading Thanks"])
    assert "".join(page.lines()).count("Thanks") == 1


def test_what_the_caller_chose_is_matched_exactly(app):
    app.call("add_todo", {"id": UUID}, {"id": UUID})
    assert app.lines()[-1] == f'assert add_todo == {{"id": "{UUID}"}}'


def test_a_redacted_argument_comes_from_the_environment_or_from_the_result_that_gave_it(app):
    app.call("log_in", {"password": "wrong1!"})
    app.call("log_in", {"password": "hunter2!"}, {"token": "abc123"})
    app.call("finish", {"token": "abc123"})
    assert app.lines() == [
        'test_password = os.environ["TEST_PASSWORD"]',
        'test_password_2 = os.environ["TEST_PASSWORD_2"]',
        'appduct_app.call("log_in", {"password": test_password})',
        'log_in = appduct_app.call("log_in", {"password": test_password_2})',
        'assert log_in == {"token": ANY}',
        'appduct_app.call("finish", {"token": log_in["token"]})',
    ]


def test_a_tools_refusal_is_asserted_and_a_callers_mistake_is_not(app):
    app.fail("finish", {"a": 1}, "a is unknown", "tool_input_validation_error")
    app.fail("finish", {}, f"Todo {UUID} is done (already)")
    app.begin("finish")
    assert app.lines() == [
        r'with pytest.raises(ToolFailedError, match=r"is done \(already\)"):',
        'appduct_app.call("finish")',
        '# A call of "finish" is left out: it had "no answer yet".',
    ]


def test_only_the_events_that_a_call_can_be_relied_on_to_cause_are_waited_for(app):
    for _ in range(4):
        app.post("tick")
    app.call("finish", waitFor={"name": "slow*"})
    for name in "tick", "twice", "twice", *["progress"] * 9:
        app.post(name)
    app.world.clock.advance(6)
    app.post("by_hand")
    app.post("slow")
    assert app.lines()[1:] == [
        'twice_event = appduct_app.wait_for_event("twice")',
        'appduct_app.wait_for_event("twice", since=twice_event.seq)',
        'appduct_app.wait_for_event("progress")',
        'appduct_app.wait_for_event("slow")',
    ]


def test_a_gap_is_told_in_the_test():
    recording = Recording(eventBufferSize=1)
    recording.call("finish")
    recording.post("lost")
    recording.post("kept")
    assert "// The recording has a gap here. Events of any name are gone" in recording.export("spec.ts")


def test_a_range_that_makes_no_test_is_refused(app):
    app.call("list_todos")
    with pytest.raises(AppductError, match="only looked"):
        app.export()
    other = app.world.app([{"name": "finish", "description": "Ends."}], alias="other")
    app.world.rpc.send("tools.call", selector="other", name="finish", args={})
    other.answer(1)
    with pytest.raises(AppductError, match="calls to shop, other"):
        app.export()


def test_an_expired_session_can_be_exported(page):
    page.act({"click": "button Pay"})
    page.app.leave("app_closed")
    page.world.clock.advance(7200)
    assert page.world.call("sessions.list") == []
    assert page.lines(selector="shop") == [
        'page.goto("/cart")',
        'page.get_by_role("button", name="Pay").click()',
    ]


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ({"click": "save"}, 'page.get_by_role("button", name="Save", exact=True).click()'),
        ({"click": "link Docs #2"}, 'page.get_by_role("link", name="Docs").nth(1).click()'),
        ({"hover": "ul.menu > li"}, 'page.locator("ul.menu > li").hover()'),
        ({"click": "button.counter"}, 'page.locator("button.counter").click()'),
        ({"click": "#cart > button"}, 'page.locator("#cart > button").click()'),
        ({"click": "Read more"}, 'page.get_by_text("Read more").click()'),
        ({"press": "ctrl+arrowup"}, 'page.keyboard.press("Control+ArrowUp")'),
        ({"scroll": "down"}, "page.mouse.wheel(0, 600)"),
        ({"select": "combobox Size", "option": "L"}, 'page.get_by_role("option", name="L").click()'),
        ({"gone": "spinner"}, '# Playwright has no locator for this step: gone "spinner".'),
    ],
)
def test_a_step_becomes_playwrights_own(page, step, expected):
    page.call("screen", result={"outline": ["heading Save", "button Save [focused]", "combobox Size = M"]})
    page.act(step)
    assert page.lines()[-1] == expected


def test_what_appeared_is_asserted_and_so_is_the_address(page):
    changed = [
        "main",
        "  - text Old",
        "  + alert Paid",
        "    text Total: 9",
        "  text Kept",
        "~ checkbox Gift [checked]",
    ]
    page.act({"click": "#pay"}, changed=changed)
    page.navigate(f"Went to /orders/{UUID}")
    assert page.lines()[2:] == [
        'expect(page.get_by_role("alert").filter(has_text="Paid").first).to_be_visible()',
        r'expect(page.get_by_text(re.compile(r"Total:\s*9(?!\d)")).first).to_be_visible()',
        'expect(page.get_by_role("checkbox", name="Gift", exact=True).first).to_be_checked()',
        'expect(page).to_have_url(re.compile("/orders/.+$"))',
    ]


def test_a_range_starts_where_the_page_then_was_and_keeps_the_steps_that_ran(page):
    page.navigate("Went to /pay")
    page.fail("act", {"steps": [{"click": "#a"}, {"click": "#b"}]}, "Step 2 (click #b) failed: gone.")
    assert page.lines(last=1) == [
        'page.goto("/pay")',
        'page.locator("#a").click()',
        '# A step is left out: "Step 2 (click #b) failed: gone."',
    ]


def test_an_image_is_matched_by_type_and_its_absence_from_args_is_told(app):
    app.call("finish", {"photo": IMAGE}, IMAGE)
    lines = app.lines()
    assert "--images" in lines[0] and '"data": AnyOf(str),' in lines


def test_a_malformed_act_is_the_callers_mistake(page):
    page.call("finish")
    page.fail("act", {"steps": [{"tap": "Pay"}]}, "Step 1 must have a verb. No step ran.")
    assert page.lines()[-1] == '# A step is left out: "Step 1 must have a verb. No step ran."'
