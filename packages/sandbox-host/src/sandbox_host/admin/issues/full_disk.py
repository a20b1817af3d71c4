"""Tells the user of data that waits for room on the disk, and tries it again."""

from datetime import datetime
import logging

from homeassistant.const import EVENT_HOMEASSISTANT_FINAL_WRITE
from homeassistant.core import CALLBACK_TYPE, Event, HassJob, HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir
from homeassistant.helpers.event import async_call_later

from ...model.const import DOMAIN
from ...model.issues import async_raise_issue
from ...model.limits import WRITE_RETRY_SECONDS
from ...util.markdown import code
from ...util.unwritten import BACKLOG

_LOGGER = logging.getLogger(__name__)

ISSUE_ID = "unwritten"


class DiskWatch:
    """Does nothing until a write fails."""

    def __init__(self, hass: HomeAssistant) -> None:
        """Prepare to watch."""
        self._hass = hass
        self._retry = HassJob(self._async_retry, cancel_on_shutdown=True)
        self._cancel: CALLBACK_TYPE | None = None

    async def async_start(self) -> None:
        """Watch until Home Assistant stops. Booting may have left something already."""
        BACKLOG.listeners.append(self._on_failure)
        self._hass.bus.async_listen_once(
            EVENT_HOMEASSISTANT_FINAL_WRITE, self._async_stop
        )
        if BACKLOG.cause:
            await self._async_retry()

    def _on_failure(self) -> None:
        self._hass.loop.call_soon_threadsafe(self._async_wait)

    @callback
    def _async_wait(self) -> None:
        async_raise_issue(
            self._hass,
            ISSUE_ID,
            {"cause": code(BACKLOG.cause)},
            severity=ir.IssueSeverity.CRITICAL,
        )
        if self._cancel is None:
            self._cancel = async_call_later(
                self._hass, WRITE_RETRY_SECONDS, self._retry
            )

    async def _async_retry(self, _: datetime | None = None) -> None:
        self._cancel = None
        if not await self._hass.async_add_executor_job(BACKLOG.retry):
            self._async_wait()
        elif self._cancel is None:
            ir.async_delete_issue(self._hass, DOMAIN, ISSUE_ID)

    async def _async_stop(self, _: Event) -> None:
        BACKLOG.listeners.remove(self._on_failure)
        if BACKLOG.cause and not await self._hass.async_add_executor_job(BACKLOG.retry):
            _LOGGER.error("Data that could not be saved is lost: %s", BACKLOG.cause)
