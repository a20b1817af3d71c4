"""What the agent does for main, over one link after another."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
import logging
from typing import Protocol

from sandbox_protocol import SandboxError
from sandbox_protocol.limits import AGENT_STOP_SECONDS
from sandbox_protocol.link.link import Link

_LOGGER = logging.getLogger(__name__)


class Service(Protocol):
    """Answers some of main's calls."""

    async def async_serve(self, link: Link) -> None:
        """Add handlers before the first await. Clear up when the link has ended."""

    async def async_stop(self) -> None:
        """Finish, as the agent is stopping while the link is still up."""


class Serving:
    """One link, and the services at work on it."""

    def __init__(self, link_id: bytes, services: Sequence[Service]) -> None:
        """Begin a link, which has no connection yet."""
        self.link_id = link_id
        self.link = Link("Home Assistant")
        self._services = services
        self._tasks = [
            asyncio.create_task(self._async_serve(each), eager_start=True)
            for each in services
        ]
        self.link.channel.start()

    async def async_stop(self) -> None:
        """Have the services finish in their order, if main is there to take it."""
        if self.link.is_connected:
            with suppress(TimeoutError, SandboxError):
                async with asyncio.timeout(AGENT_STOP_SECONDS):
                    for service in self._services:
                        await service.async_stop()

    async def async_end(self, why: str) -> None:
        """End the link if it has not ended, and wait until all is cleared up."""
        self.link.end(why)
        await asyncio.wait(self._tasks)

    async def _async_serve(self, service: Service) -> None:
        try:
            await service.async_serve(self.link)
        except Exception:
            _LOGGER.exception("%s has failed", type(service).__name__)
            self.link.end("The client has failed. Its log says why")
