"""Slows a child's states and events to what main can take. None is dropped."""

from homeassistant.core import HomeAssistant

from sandbox_protocol import Channel
from sandbox_protocol.limits import TURN_SECONDS

from ..ha.keys import DATA_RECORDER
from ..model import limits

# A recorder that keeps up has next to nothing in its queue.
_KEEPING_UP = 16


class Pacer:
    """Holds a child up while the recorder is behind, since its queue has no bound.

    A child is slowed and never stopped: a backup or a migration may hold the
    recorder up for minutes, and a quiet child must not notice that.
    """

    def __init__(self, hass: HomeAssistant, channel: Channel) -> None:
        """Take over when the channel's messages are handled."""
        self._hass = hass
        self._turns = channel.take_turns()
        self._queued_bytes = 0
        self._owed = 0.0

    @property
    def pauses(self) -> int:
        """Return how often the child has had to wait for main."""
        return self._turns.pauses

    def note(self, size: int) -> None:
        """Count a state or an event that was just handled, and its bytes."""
        recorder = self._hass.data.get(DATA_RECORDER)
        if recorder is None or (backlog := recorder.backlog) <= _KEEPING_UP:
            self._queued_bytes = 0
            return
        self._queued_bytes += size
        if self._queued_bytes > limits.RECORDER_BACKLOG_BYTES:
            self._owed += size / limits.SLOWED_BYTES_PER_SECOND
        rates = limits.SLOWED_CHANGES_PER_SECOND
        self._owed += max((1 / rates[n] for n in rates if backlog > n), default=0)
        # A child that is stopping has only so long for its final writes.
        if self._owed >= TURN_SECONDS and not self._hass.is_stopping:
            self._turns.rest(self._owed)
            self._owed = 0
