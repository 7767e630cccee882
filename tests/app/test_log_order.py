"""What the shared scenarios leave open about the order of logs and events."""

from tests.conformance.sdk_script import SdkScript


def test_an_event_sends_the_repeats_before_it_without_their_timer():
    sdk = SdkScript().handshake(logs_received=0)
    for _ in range(3):
        sdk.log("info", "same")
    sdk.settle()
    sdk.socket.frames.clear()
    sdk.post(name="e")
    sdk.settle()
    sdk.expect_logs("s1", 2, [{"message": "same", "count": 2, "after": 0}])
    sdk.expect_events("s1", 1, [{"name": "e"}])
