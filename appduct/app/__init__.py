"""The app side for Python programs: register tools, declare events and post them."""

from appduct.app.app import App
from appduct.app.handlers import ToolContext
from appduct.app.hosts.asgi import ObserveRequests
from appduct.app.registry import Registration
from appduct.app.session import State
from appduct.protocol.errors import AppductError

__all__ = ["App", "AppductError", "ObserveRequests", "Registration", "State", "ToolContext"]
