"""Keeps granted config files current, and offers those that a child looks for."""

import asyncio
from collections.abc import Collection
from time import monotonic

from homeassistant.helpers.storage import STORAGE_DIR

from sandbox_protocol.tables.grants import ALL_YAML, Kind

from ..copies.originals import find_originals
from ..grants.paths import is_pattern, selects
from ..limits import COPY_CHECK_SECONDS, COPY_CHECK_SHARE, MAX_ASKS, MAX_NAME_CHARS
from .base import Feature


class ConfigFileWatcher(Feature):
    """Looks for changes for as long as the process runs."""

    def register(self) -> None:
        """Start idle."""
        self._copies = self.bridge.supervisor.copies
        self._sought: set[tuple[str, str]] = set()
        self._task: asyncio.Task[None] | None = None

    def grants_changed(self) -> None:
        """Begin to watch, if there is anything to."""
        if (self._sought or self._copies.granted) and not (
            self.channel.is_closed or (self._task and not self._task.done())
        ):
            self._task = self.hass.async_create_background_task(
                self._async_watch(), "sandbox config files"
            )

    async def async_refresh(self) -> None:
        """Return once the copies are current, and at once if there are none."""
        if self.bridge.grants.granted(Kind.FILES):
            await self._copies.async_refresh()

    def on_sought(self, integration: str, value: str) -> None:
        """Note a file that an integration has looked for. It may not exist."""
        domain = self.bridge.own_integration(integration).domain
        if len(self._sought) < MAX_ASKS and len(value) <= MAX_NAME_CHARS:
            self._sought.add((domain, value))
            self.grants_changed()

    async def async_close(self) -> None:
        """Stop watching. The copies stay for the next process."""
        if self._task:
            self._task.cancel()

    async def _async_watch(self) -> None:
        pause: float = COPY_CHECK_SECONDS
        while self._sought or self._copies.granted:
            await asyncio.sleep(pause)
            began = monotonic()
            await self._copies.async_refresh()
            if sought := self._sought:
                self._sought = set()
                await self._async_offer(sought)
            pause = max(COPY_CHECK_SECONDS, (monotonic() - began) / COPY_CHECK_SHARE)

    async def _async_offer(self, sought: set[tuple[str, str]]) -> None:
        lacking = await self.hass.async_add_executor_job(
            self._lacking, {value for _, value in sought}
        )
        # One that searches its folder may have all that it needs, once it has any.
        if not self._copies.granted:
            lacking.add(ALL_YAML)
        for domain, value in sorted(sought):
            if value in lacking:
                self.bridge.grants.ask(domain, Kind.FILES, value)

    def _lacking(self, names: Collection[str]) -> set[str]:
        """Return the files that main has and the child has not. This blocks.

        What takes spelling out is not offered, as a click should give away no key.
        """
        folders = self.bridge.supervisor.folders
        harmless = [
            each
            for each in names
            if not is_pattern(each)
            and selects(("**", STORAGE_DIR), each)
            and (folders.config / each).is_file()
        ]
        files = find_originals(folders.config, harmless).files
        return {
            str(each)
            for each in files
            if not (folders.private / each).exists(follow_symlinks=False)
        }
