"""What a home raises when it refuses a request."""

from typing import Any


class CommandError(Exception):
    """Home Assistant answered with an error.

    `error` is the error object of a WebSocket result (`code`, `message` and any
    translation fields), or the `status` and `body` of an HTTP response.
    """

    def __init__(self, command: str, error: dict[str, Any]) -> None:
        super().__init__(f"{command} failed: {error}")
        self.error = error
