"""A limit on what main keeps in its memory for some minutes, and then drops."""

from time import monotonic

from sandbox_protocol import ProtocolError

from ...model.limits import SPEECH_SECONDS


class Budget:
    """So much in each `SPEECH_SECONDS`."""

    def __init__(self, amount: int, what: str) -> None:
        """Start full. `what` follows the amount in the error."""
        self._amount = self._left = amount
        self._what = what
        self._renewal = 0.0

    def spend(self, amount: int) -> None:
        """Take some, or raise."""
        if (now := monotonic()) >= self._renewal:
            self._left, self._renewal = self._amount, now + SPEECH_SECONDS
        if amount > self._left:
            raise ProtocolError(
                f"A sandbox may make {self._amount} {self._what} in {SPEECH_SECONDS} s"
            )
        self._left -= amount
