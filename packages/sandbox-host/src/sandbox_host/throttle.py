"""Slows something to a rate, after a burst."""

import asyncio
from math import inf
from time import monotonic


class Throttle:
    """Each use costs some time, of which a burst's worth may be saved up."""

    def __init__(self, burst_seconds: float) -> None:
        """Start with a whole burst saved."""
        self._burst = burst_seconds
        self._paid_until = -inf

    async def async_pay(self, seconds: float) -> None:
        """Wait until this much more is covered."""
        now = monotonic()
        self._paid_until = max(self._paid_until, now - self._burst) + seconds
        if self._paid_until > now:
            await asyncio.sleep(self._paid_until - now)
