"""Timing rules that the shared scenarios leave to each SDK."""

from tests.conformance.sdk_script import SdkScript


def test_two_unanswered_pings_are_a_lost_socket(sdk):
    sdk.advance(600_000)
    sdk.socket.answers = False
    sdk.advance(44_999)
    assert sdk.app.state == "active"
    sdk.advance(1)
    assert sdk.app.state == "reconnecting"


def test_a_resume_with_no_ack_is_given_up_and_tried_again(sdk):
    sdk.drop(1006, "")
    sdk.advance(250)
    sdk.accept()
    sdk.advance(15_500)
    assert sdk.socket.is_ended
    assert len(sdk.host.dials) == 1


def test_a_claim_is_tried_again_when_the_daemon_is_crowded():
    sdk = SdkScript()
    sdk.run([{"do": "connect"}, {"do": "accept"}, {"do": "drop", "code": 1013, "reason": ""}])
    sdk.advance(250)
    sdk.acknowledge()
    assert sdk.app.state == "active"


def test_a_listener_that_raises_disturbs_nothing(sdk, caplog):
    sdk.app.on_state(lambda state, reason: 1 / 0)
    sdk.drop(1006, "")
    sdk.advance(250)
    sdk.acknowledge()
    assert sdk.app.state == "active"
    assert "ZeroDivisionError" in caplog.text
