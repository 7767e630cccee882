"""Call the tools of a running app, and read its events, from agents, scripts and tests."""

__version__ = "0.3.0"
