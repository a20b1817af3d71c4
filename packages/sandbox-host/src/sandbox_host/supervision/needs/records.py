"""What each integration's scan has found, and which proposals are done with."""

import asyncio
from collections.abc import Collection
import logging
from pathlib import Path
from typing import Any, Final

from homeassistant.config_entries import ConfigEntryState
from homeassistant.core import HomeAssistant, callback
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.util.hass_dict import HassKey
from homeassistant.util.signal_type import SignalType

from sandbox_protocol.tables.findings import Findings, checked
from sandbox_protocol.tables.grants import Kind

from ...access.grants.kinds import Grant, as_lists, from_lists
from ...model import limits
from ...model.stores import GrowingStore
from ...placement.lists import REACHES_INTO_MAIN, RIGHTS, WORKS_ON_OTHERS
from ...placement.placer import Placer
from ...util.disk import DAMAGE
from .scanning import async_scan, version_of

_LOGGER = logging.getLogger(__name__)

KEY: Final = "sandbox.needs"
VERSION: Final = 1

DATA_NEEDS: HassKey[NeedRecords] = HassKey("sandbox.needs")
SIGNAL_SETTLED: SignalType[str] = SignalType("sandbox.needs.settled")


def keeps_to_itself(folder: Path) -> bool:
    """Return whether an integration is built in, and known to need nothing."""
    domain = folder.name
    return Placer.is_built_in(folder) and not (
        domain in REACHES_INTO_MAIN
        or domain in WORKS_ON_OTHERS
        # What a model needs depends on its prompt, and on the tools that are ticked.
        or Kind.TOOLS in RIGHTS.get(domain, ())
    )


class NeedRecords:
    """Scans each version of an integration's code once."""

    def __init__(self, hass: HomeAssistant, placer: Placer) -> None:
        """Start with none."""
        self._hass = hass
        self.placer = placer
        self._store = GrowingStore(hass, VERSION, KEY, atomic_writes=True)
        self._scans: dict[str, tuple[str, Findings | None]] = {}
        self._settled: dict[str, set[Grant]] = {}
        self._scanning = asyncio.Lock()

    async def async_load(self) -> None:
        """Read the records, and make them known."""
        try:
            data = await self._store.async_load() or {}
            self._scans = {
                domain: (each["version"], checked(each["findings"]))
                for domain, each in data.get("scans", {}).items()
                if domain in self.placer.domains
            }
            self._settled = {
                k: from_lists(v) for k, v in data.get("settled", {}).items()
            }
        except (HomeAssistantError, *DAMAGE) as err:
            _LOGGER.warning("%s cannot be read, and is made anew: %r", KEY, err)
        self._hass.data[DATA_NEEDS] = self

    async def async_findings(
        self, domain: str, folder: Path, *, may_wait: bool = False
    ) -> Findings | None:
        """Return what the code in a folder does, or None if there is no telling.

        With `may_wait`, a scan lets the integration's set-up go first.
        """
        has_rights = Placer.is_built_in(folder) and folder.name in RIGHTS
        if has_rights or keeps_to_itself(folder):
            return checked({})
        version = await self._hass.async_add_executor_job(version_of, folder)
        if not self._has_scan(domain, version):
            if may_wait:
                await self._async_give_way(domain)
            async with self._scanning:
                if not self._has_scan(domain, version):
                    self._scans[domain] = version, await self._async_scan(folder)
                    self._save_soon()
        return self._scans[domain][1]

    def _has_scan(self, domain: str, version: str) -> bool:
        return domain in self._scans and self._scans[domain][0] == version

    async def _async_give_way(self, domain: str) -> None:
        # It sleeps first, since an integration comes to its process before its set-up.
        for _ in range(limits.MAX_SCAN_DELAYS):
            await asyncio.sleep(limits.SCAN_DELAY_SECONDS)
            entries = self._hass.config_entries.async_entries(domain)
            if all(e.state is not ConfigEntryState.SETUP_IN_PROGRESS for e in entries):
                return

    async def _async_scan(self, folder: Path) -> Findings | None:
        _LOGGER.debug("Scanning the code of %s", folder.name)
        try:
            return await async_scan(Path(self._hass.config.config_dir), folder)
        except HomeAssistantError as err:
            _LOGGER.info("Cannot scan the code of %s: %s", folder.name, err)
            return None

    def settled(self, domain: str) -> Collection[Grant]:
        """Return what is proposed no more, though a refusal would still ask for it."""
        return self._settled.get(domain, ())

    @callback
    def async_settle(self, domain: str, grants: Collection[Grant]) -> None:
        """Propose these no more."""
        before = self._settled.get(domain, set())
        if not before.issuperset(grants) and len(before) < limits.MAX_GRANTS:
            self._settled[domain] = before.union(grants)
            self._save_soon()
            async_dispatcher_send(self._hass, SIGNAL_SETTLED, domain)

    @callback
    def async_forget(self, domain: str) -> None:
        """Drop the answers about an integration that is gone."""
        if self._settled.pop(domain, None):
            self._save_soon()

    def _save_soon(self) -> None:
        self._store.async_delay_save(self._as_stored)

    def _as_stored(self) -> dict[str, Any]:
        # A scan that has failed is tried again after a restart.
        return {
            "scans": {
                domain: {"version": version, "findings": findings}
                for domain, (version, findings) in self._scans.items()
                if findings is not None
            },
            "settled": {k: as_lists(v) for k, v in self._settled.items()},
        }
