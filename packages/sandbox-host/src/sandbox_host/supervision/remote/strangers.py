"""Bounds what those without a key can cost.

Behind a reverse proxy, strangers and clients may have one address. So nothing here ever
refuses or delays a peer that has its key: only a failure is slowed.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
import logging

from lru import LRU

from sandbox_protocol.allowance import Allowance

from ...model.limits import (
    FAILURE_BURST,
    FAILURE_LOG_SECONDS,
    FAILURES_PER_SECOND,
    MAX_FAILING_ADDRESSES,
    MAX_HANDSHAKES,
    MAX_PENALTIES,
    PENALTY_SECONDS,
    PROOF_SECONDS,
)

_LOGGER = logging.getLogger(__name__)


class Strangers:
    """The peers that have proved no key so far."""

    def __init__(self) -> None:
        """Start with none."""
        self._failures: LRU[str, Allowance] = LRU(MAX_FAILING_ADDRESSES)
        self._penalties = 0
        self._log = Allowance(1 / FAILURE_LOG_SECONDS, 1)
        self._proving: dict[str, dict[asyncio.Timeout, str]] = {}

    async def async_penalize(self, address: str) -> None:
        """Count a failure, and wait if the address has had too many."""
        if (failures := self._failures.get(address)) is None:
            failures = Allowance(FAILURES_PER_SECOND, FAILURE_BURST)
            self._failures[address] = failures
        if failures.has_room():
            return
        if self._log.has_room():
            _LOGGER.warning(
                "%s keeps dialing Sandbox with a key or a code that opens nothing. If"
                " that is a machine of yours, pair it again or stop its client",
                address,
            )
        # A refusal that waits holds a socket.
        if self._penalties < MAX_PENALTIES:
            self._penalties += 1
            try:
                await asyncio.sleep(PENALTY_SECONDS)
            finally:
                self._penalties -= 1

    @asynccontextmanager
    async def async_proving(self, key_id: str, address: str) -> AsyncIterator[None]:
        """Raise `TimeoutError` if a handshake is slow, or must make room for another.

        An id can be read off the network. If the newest were refused, whoever has one
        could keep its client out with a few connections that say nothing.
        """
        proving = self._proving.setdefault(key_id, {})
        if len(proving) >= MAX_HANDSHAKES:
            counts = Counter(proving.values())
            oldest = max(proving, key=lambda each: counts[proving[each]])
            del proving[oldest]
            if not oldest.expired():
                oldest.reschedule(0)
        async with asyncio.timeout(PROOF_SECONDS) as timeout:
            proving[timeout] = address
            try:
                yield
            finally:
                if proving.pop(timeout, None) is not None and not proving:
                    del self._proving[key_id]
