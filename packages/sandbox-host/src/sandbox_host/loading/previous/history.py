"""Keeps each custom integration's previous version, and puts it back.

    An update:   1. Write a snapshot.        2. Write the record.
    Going back:  1. Write a snapshot aside.  2. Write the record, with `restoring`.
                 3. Put the snapshot back.   4. Strike `restoring`.

Until step 2 nothing has changed. From then on, a start does what is left. No process
may be running the integration during either.
"""

import asyncio
from dataclasses import replace
import logging
from pathlib import Path
from typing import Any

from homeassistant.core import HomeAssistant, callback
from homeassistant.util import dt as dt_util
from homeassistant.util.ulid import ulid_now

from sandbox_protocol.folders.tidying import remove_tree

from ...features import optional
from ...ha.reloading import async_save_records
from ...model.const import VERSIONS_FOLDER
from ...model.errors import NewerFormatError, PlacementError
from ...supervision import kept_requirements
from ...util.disk import listing, write_file
from ...util.unwritten import BACKLOG
from ..data_files.manifest import text_in_manifest
from ..stand_in import DATA_STAND_INS, StandIn
from ..versions import async_set_versions
from . import kept_code
from .record import Previous, Record, as_file, folder_of, load_record, sweep
from .snapshot_files import Snapshot
from .snapshot_records import async_put_back, async_records_of
from .verdict import worse_than_before

_LOGGER = logging.getLogger(__name__)


class History:
    """The records of one home."""

    def __init__(self, hass: HomeAssistant) -> None:
        """Start with none read."""
        self._hass = hass
        self._run = hass.async_add_executor_job
        self._stand_ins = hass.data[DATA_STAND_INS]
        self._config_dir = self._stand_ins.placer.config_dir
        self._writing = asyncio.Lock()
        self.records: dict[str, Record] = {}

    async def async_start(self) -> None:
        """Catch up with what was installed since the last run. No sandbox runs yet."""
        for domain, stand_in in self._stand_ins.by_domain.copy().items():
            await self.async_note(stand_in, stand_in.folder)
            if stand_in.has_copy:
                await self._run(
                    kept_code.prune_copies, self._config_dir, domain, stand_in.folder
                )
        await self._run(self._forget_others, self._hass.config_entries.async_domains())

    def _forget_others(self, with_entries: list[str]) -> None:
        placer = self._stand_ins.placer
        for domain in listing(self._config_dir / VERSIONS_FOLDER):
            # Its folder may be away for now, as in the middle of a download.
            is_away = domain in with_entries and placer.find(domain) is None
            if not (is_away or domain in self._stand_ins.by_domain):
                remove_tree(folder_of(self._config_dir, domain))
                kept_requirements.drop(self._config_dir, domain)

    async def async_note(self, stand_in: StandIn, folder: Path) -> None:
        """Note that the code in a folder is about to run, as it does if this fails."""
        domain = stand_in.domain
        if not stand_in.custom_folder or domain in self._stand_ins.placer.pins:
            return
        try:
            if record := self.records.get(domain) or await self._run(
                load_record, self._config_dir, domain
            ):
                self.records[domain] = record
                await self.async_finish(stand_in)
            await self._async_note(stand_in, folder)
        except (OSError, PlacementError) as err:
            _LOGGER.warning("%s cannot go back to this version: %s", domain, err)
            if isinstance(err, NewerFormatError):
                self.records.pop(domain, None)

    async def _async_note(self, stand_in: StandIn, folder: Path) -> None:
        domain, config_dir = stand_in.domain, self._config_dir
        old = self.records.get(domain)
        code = await self._run(
            kept_code.identify, config_dir, folder, old.running if old else None
        )
        if old is None:
            if not code.stamp:
                return
            new = Record(code)
        elif (code.digest, code.version) == (old.running.digest, old.running.version):
            new = replace(old, running=code)
        else:
            previous = await self._async_previous(stand_in, old, folder)
            new = Record(code, {}, previous, bool(previous), aside=old.aside)
        if not self._is_in_use(stand_in):
            # The passwords of deleted entries must not stay.
            new = Record(code, declined=new.declined)
        elif new.previous and not await self._run(
            kept_code.has_copy, config_dir, domain, new.previous.code
        ):
            new = replace(new, previous=None, is_on_trial=False)
        await self._async_write(domain, new, may_wait=True)

    async def _async_previous(
        self, stand_in: StandIn, old: Record, new_folder: Path
    ) -> Previous | None:
        """Return what to go back to from the version that follows this record's."""
        domain, folders = stand_in.domain, stand_in.supervisor.folders
        if old.is_on_trial and (
            not old.health or worse_than_before(self._hass, domain, old)
        ):
            # One broken version after another leads back to the last that worked.
            return old.previous
        copy = await self._run(
            kept_code.whole_copy, self._config_dir, domain, old.running
        )
        if not (copy and self._is_in_use(stand_in)):
            return None
        try:
            name = await self._async_snapshot(stand_in, "previous")
        except (OSError, PlacementError) as err:
            _LOGGER.warning("%s cannot go back after this update: %s", domain, err)
            return None

        def keep_requirements() -> None:
            kept_requirements.drop(self._config_dir, domain)
            if any(text_in_manifest(e, "requirements") for e in (copy, new_folder)):
                kept_requirements.keep(folders, domain)

        await self._run(keep_requirements)
        return Previous(old.running, name, dt_util.utcnow().isoformat(), old.health)

    def _is_in_use(self, stand_in: StandIn) -> bool:
        entries = self._hass.config_entries
        has_entry = entries.async_has_entries(stand_in.domain, include_ignore=False)
        return has_entry or bool(stand_in.section)

    def previous_code(self, stand_in: StandIn, previous: Previous) -> Path | None:
        """Return the code to go back to, or raise if its data is lost. This blocks."""
        self._snapshot(stand_in, previous.snapshot).check()
        return kept_code.whole_copy(self._config_dir, stand_in.domain, previous.code)

    async def async_go_back(self, stand_in: StandIn, previous: Previous) -> None:
        """Decide for the previous version, or raise and change nothing."""
        domain, old = stand_in.domain, self.records[stand_in.domain]
        try:
            aside = await self._async_snapshot(stand_in, "aside")
            await self._run(kept_code.pack, self._config_dir, domain, previous.code)
            new = Record(
                previous.code,
                previous.health,
                declined=old.running,
                aside=aside,
                restoring=previous.snapshot,
            )
            await self._async_write(domain, new, may_wait=False)
        except OSError:
            await self._run(sweep, self._config_dir, domain, old)
            raise

    async def async_finish(self, stand_in: StandIn) -> None:
        """Put back the snapshot that is due. Until then, the integration is held."""
        domain = stand_in.domain
        if not (record := self.records.get(domain)) or not record.restoring:
            return
        try:
            kept = await self._run(self._snapshot(stand_in, record.restoring).put_back)
            folders = stand_in.supervisor.folders
            await self._run(kept_requirements.put_back, folders, domain)
        except (OSError, PlacementError) as err:
            stand_in.obstacle = f"The data of {domain} cannot be put back: {err}"
            raise
        async_put_back(self._hass, domain, kept)
        if "live_updates" not in optional.survey():
            await async_save_records(self._hass)
        await self._async_write(domain, replace(record, restoring=None), may_wait=True)
        stand_in.obstacle = None

    def _snapshot(self, stand_in: StandIn, name: str) -> Snapshot:
        folder = folder_of(self._config_dir, stand_in.domain) / name
        return Snapshot(folder, self._stand_ins.placer, stand_in.group)

    async def _async_snapshot(self, stand_in: StandIn, purpose: str) -> str:
        records = async_records_of(self._hass, stand_in.domain)
        name = f"{purpose}-{ulid_now()}"
        await self._run(self._snapshot(stand_in, name).write, records)
        return name

    async def _async_write(self, domain: str, new: Record, *, may_wait: bool) -> None:
        """Make a record the integration's. With `may_wait`, a full disk is no error."""

        def write(old: Record | None) -> None:
            path, content = as_file(self._config_dir, domain, new)
            if new != old:
                (BACKLOG.write if may_wait else write_file)(path, content)
            # The record on the disk may still name what this one does not.
            if not BACKLOG.sizes(path.parent):
                sweep(self._config_dir, domain, new)
            if not (new.previous or new.restoring):
                kept_requirements.drop(self._config_dir, domain)

        async with self._writing:
            await self._run(write, self.records.get(domain))
            self.records[domain] = new

        async_set_versions(
            self._hass,
            domain,
            running=new.running.version,
            previous=new.previous.code.version if new.previous else None,
        )

    @callback
    def async_amend(self, domain: str, **changes: Any) -> None:
        """Change what is known of how the running code does, and store that soon."""

        async def save() -> None:
            async with self._writing:
                file = as_file(self._config_dir, domain, self.records[domain])
                try:
                    await self._run(BACKLOG.write, *file)
                except OSError as err:
                    _LOGGER.warning("Cannot store how %s does: %s", domain, err)

        old = self.records[domain]
        if (new := replace(old, **changes)) != old:
            self.records[domain] = new
            self._hass.async_create_task(save())
