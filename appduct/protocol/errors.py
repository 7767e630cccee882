"""The one exception that every surface reports."""


class AppductError(Exception):
    """A failure with a machine-readable `type`, such as `tool_timeout`."""

    def __init__(self, type: str, message: str, details: object = None) -> None:
        super().__init__(type, message, details)
        self.type = type
        self.message = message
        self.details = details

    def __str__(self) -> str:
        return f"{self.type}: {self.message}"
