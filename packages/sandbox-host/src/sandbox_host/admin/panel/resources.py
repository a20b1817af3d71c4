"""What one sandbox uses of each thing that it has a limit for, besides memory."""

import asyncio
from contextlib import suppress
from math import inf
from time import monotonic

from homeassistant.core import HomeAssistant

from sandbox_protocol.messages.keeper_pb2 import Count
from sandbox_protocol.processes.usage import count

from ...model.limits import MEASURE_ANSWER_SECONDS, MEASURE_SECONDS, PANEL_SECONDS
from ...supervision.supervisor import Supervisor

_COUNTED = ("processes", "threads", "files")


class ResourceMeter:
    """Measures for one open page. The limits themselves are the keeper's to hold."""

    def __init__(self, hass: HomeAssistant) -> None:
        """Start with nothing measured."""
        self._hass = hass
        self._group: str | None = None
        self._use: dict[str, int | None] = {}
        self._counted_at = self._walked_at = -inf

    async def async_measure(self, supervisor: Supervisor) -> dict[str, int | None]:
        """Return the use by the name of its option. What cannot be told is None."""
        now = monotonic()
        if supervisor.own.external:
            return {}
        if supervisor.group != self._group:
            self._group, self._use = supervisor.group, {}
            self._counted_at = self._walked_at = -inf
        if now - self._counted_at >= PANEL_SECONDS:
            self._counted_at = now
            if with_disk := now - self._walked_at >= MEASURE_SECONDS:
                self._walked_at = now
            found = await self._async_count(supervisor, with_disk=with_disk)
            told = {field.name: value for field, value in found.ListFields()}
            names = (*_COUNTED, "disk") if with_disk else _COUNTED
            self._use |= {name: told.get(name) for name in names}
        return dict(self._use)

    async def _async_count(self, supervisor: Supervisor, *, with_disk: bool) -> Count:
        keeper = supervisor.keeper
        if not supervisor.is_remote:
            own = supervisor.folders
            folders = (own.private, own.temp) if with_disk else ()
            return await self._hass.async_add_executor_job(
                lambda: count(supervisor.workers(), folders)
            )
        # A question to a machine that is cut off waits, and the page with it.
        if keeper and not supervisor.attendance.is_cut:
            with suppress(TimeoutError):
                async with asyncio.timeout(MEASURE_ANSWER_SECONDS):
                    return await keeper.async_count(with_disk=with_disk)
        return Count()
