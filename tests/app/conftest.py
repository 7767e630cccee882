import pytest

from appduct.app import App
from tests.conformance.sdk_script import SdkScript


@pytest.fixture
def make_app():
    """Makes an App whose errors are kept in `errors`."""
    apps = []

    def make(**options):
        app = App("Test App", **options)
        app.errors = []
        app.on_error(app.errors.append)
        apps.append(app)
        return app

    yield make
    for app in apps:
        app.close(timeout=0)


@pytest.fixture
def app(make_app):
    return make_app()


@pytest.fixture
def sdk():
    """An active session with a scripted daemon, on a fake clock."""
    sdk = SdkScript().handshake()
    sdk.socket.frames.clear()
    return sdk
