"""Gives a custom integration the installed code or its previous, as the home runs."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
import logging
from pathlib import Path

from homeassistant.config_entries import ConfigEntryState
from homeassistant.core import HomeAssistant
from homeassistant.exceptions import ServiceValidationError
from homeassistant.helpers import issue_registry as ir
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.loader import Integration
from homeassistant.setup import async_setup_component
from homeassistant.util.hass_dict import HassKey
from homeassistant.util.signal_type import SignalType

from sandbox_protocol.tables.components import FACADES, OPTIONAL_FACADES

from ..features import optional
from ..features.lifecycle.platform_modules import PLATFORMS
from ..ha.entries import set_retrying
from ..ha.reloading import async_replace_integration, process_platforms
from ..model import limits
from ..model.const import DOMAIN
from ..model.errors import GoBackError, PlacementError, UpdateError
from ..model.issues import async_raise_issue
from ..util.markdown import code
from ..util.phrases import Phrase
from .code_copies import ChangingError, Survey, code_to_run, place_of
from .data_files import CheckedCopy
from .data_files.manifest import MANIFEST
from .previous.history import History
from .previous.kept_code import is_declined, prune_copies
from .previous.record import Previous
from .previous.trials import Trials
from .resolving import load_checked
from .stand_in import DATA_STAND_INS, StandIn
from .versions import async_set_versions

_LOGGER = logging.getLogger(__name__)

DATA_UPDATER: HassKey[Updater] = HassKey("sandbox.updater")

SIGNAL_SWITCHED: SignalType[StandIn] = SignalType("sandbox_switched")
"""An integration has been given other code."""

OFFER = "code_changed"
"""The repair issue that offers an update. Its id ends in the domain."""
DECLINED = "code_declined"
"""Likewise, for the update that the user has gone back from."""

# Home Assistant remembers that an integration lacked this, out of anyone's reach.
_ASKED_ONCE = {"repairs"}
_FAILED = (ConfigEntryState.SETUP_ERROR, ConfigEntryState.MIGRATION_ERROR)


@dataclass(frozen=True, slots=True)
class _Version:
    """Code that has passed the checks."""

    folder: Path
    integration: Integration
    files: CheckedCopy
    new_companions: list[str]
    """The sandboxed integrations that it depends on, and the running code does not."""


class _ObstacleError(ValueError):
    """A version cannot run, for a cause that the translations have."""

    def __init__(self, key: str, **words: str) -> None:
        self.phrase = Phrase(f"update_error.{key}", words)
        super().__init__(self.phrase.in_english())


class Updater:
    """Makes one update at a time."""

    def __init__(self, hass: HomeAssistant) -> None:
        """Take over the updates of this home."""
        self._hass = hass
        self._stand_ins = hass.data[DATA_STAND_INS]
        self._placer = self._stand_ins.placer
        self.lock = asyncio.Lock()
        self.history = History(hass)
        self._trials = Trials(hass, self.history)
        self._stand_ins.async_catch_up = self._async_catch_up
        hass.data[DATA_UPDATER] = self

    async def async_start(self) -> None:
        """Note the updates that this start has brought, before any of them runs."""
        await self.history.async_start()
        self._trials.async_start()

    async def async_restart(
        self, stand_in: StandIn, *, even_declined: bool = False
    ) -> None:
        """Restart an integration's sandbox, on the code that is installed now.

        If that cannot be used, raise UpdateError and leave all as it is. If the user
        has gone back from it, the running code stays, except with `even_declined`.
        """
        # A caller who goes away must not leave half of an update.
        await asyncio.shield(
            self._hass.async_create_task(self._async_restart(stand_in, even_declined))
        )

    async def _async_restart(self, stand_in: StandIn, even_declined: bool) -> None:
        async with self.lock:
            if (version := await self._async_prepare(stand_in, even_declined)) is None:
                await stand_in.supervisor.async_restart("it is being restarted")
            else:
                await self._async_update(stand_in, version)

    async def _async_update(self, stand_in: StandIn, version: _Version) -> None:
        async def update() -> None:
            await self.history.async_note(stand_in, stand_in.folder)
            await self.history.async_note(stand_in, version.folder)
            await self._async_switch(stand_in, version)

        if stand_in.has_run:
            await self._async_while_stopped(stand_in, update)
        else:
            await update()

    async def _async_while_stopped(
        self, stand_in: StandIn, change: Callable[[], Awaitable[None]]
    ) -> None:
        # A move must not take it to another group meanwhile.
        async with self._stand_ins.manager.mover.lock:
            why = f"{stand_in.domain} is changing its version"
            await stand_in.supervisor.async_restart(why, change)

    async def async_go_back(self, stand_in: StandIn) -> None:
        """Run the code from before the last update, on the data that it left.

        If that cannot be done, raise and leave all as it is.
        """
        await asyncio.shield(
            self._hass.async_create_task(self._async_go_back(stand_in))
        )

    async def _async_go_back(self, stand_in: StandIn) -> None:
        history, run = self.history, self._hass.async_add_executor_job

        async def go_back(previous: Previous, version: _Version) -> None:
            try:
                await history.async_go_back(stand_in, previous)
            except OSError, PlacementError:
                await run(self._keep_code, stand_in)
                raise
            await self._async_switch(stand_in, version)
            await history.async_finish(stand_in)

        async with self.lock:
            record = history.records.get(stand_in.domain)
            if not (record and record.previous and self._can_update(stand_in)):
                raise ServiceValidationError(
                    translation_domain=DOMAIN,
                    translation_key="no_previous_version",
                    translation_placeholders={"integration": stand_in.domain},
                )
            try:
                folder = await run(history.previous_code, stand_in, record.previous)
                if folder is None:
                    raise _ObstacleError("damaged")
                version = await self._async_check(stand_in, folder)
                await self._async_while_stopped(
                    stand_in, partial(go_back, record.previous, version)
                )
            except (OSError, PlacementError, ValueError) as err:
                raise GoBackError(stand_in.domain, *self._causes(err)) from err

    async def _async_catch_up(self, stand_in: StandIn) -> None:
        """Update one that has not run yet, as main would import the newest code."""
        if not stand_in.has_copy or stand_in.has_run:
            return
        async with self.lock:
            if await self.async_is_declined(stand_in) or stand_in.has_run:
                return
            try:
                if new := await self._async_prepare(stand_in):
                    await self._async_update(stand_in, new)
            except UpdateError as err:
                _LOGGER.warning("%s", err)
            # It may have been installed since the start.
            await self.history.async_note(stand_in, stand_in.folder)

    async def async_is_declined(self, stand_in: StandIn) -> bool:
        """Return whether the user has gone back from the code that is installed."""
        return await self._hass.async_add_executor_job(
            is_declined, stand_in.installed, self.history.records.get(stand_in.domain)
        )

    async def async_changed(self, stand_in: StandIn) -> Survey | None:
        """Wait for the installed folder to settle, unless it is what runs.

        Raise OSError if it does not, or cannot be listed.
        """
        look = partial(self._hass.async_add_executor_job, Survey.of, stand_in.installed)
        last: str | None = None
        for _ in range(limits.CODE_SETTLE_LOOKS):
            try:
                survey = await look()
            except FileNotFoundError:
                if last == "":
                    raise
                last = ""
            else:
                if place_of(self._placer.config_dir, survey) == stand_in.folder:
                    return None
                if last == survey.stamp:
                    return survey
                last = survey.stamp
            await asyncio.sleep(limits.CODE_SETTLE_SECONDS)
        raise ChangingError

    def _can_update(self, stand_in: StandIn) -> bool:
        is_off = "live_updates" in optional.survey()
        return bool(stand_in.load) and not (
            is_off or stand_in.domain in self._placer.pins
        )

    async def _async_prepare(
        self, stand_in: StandIn, even_declined: bool = False
    ) -> _Version | None:
        """Return the installed code, ready to run, unless it runs or was declined."""
        run, domain = self._hass.async_add_executor_job, stand_in.domain
        if not self._can_update(stand_in):
            return None
        try:
            try:
                if await self.async_changed(stand_in) is None:
                    return None
            except ChangingError:
                raise
            except OSError as err:
                # One that cannot be copied runs from where it is, if it is there.
                _LOGGER.debug("Cannot list the folder of %s: %s", domain, err)
            # Only a folder that has settled can be told from the declined version.
            if not even_declined and await self.async_is_declined(stand_in):
                _LOGGER.info("%s keeps the version that you went back to", domain)
                return None
            if not await run(is_complete, stand_in):
                raise _ObstacleError("no_code")
            folder = await run(code_to_run, self._placer.config_dir, stand_in.installed)
            return await self._async_check(stand_in, folder)
        except (OSError, ValueError) as err:
            raise UpdateError(domain, *self._causes(err)) from err

    async def _async_check(self, stand_in: StandIn, folder: Path) -> _Version:
        """Return the code in a folder, ready to run, or raise ValueError."""
        hass = self._hass
        version = await hass.async_add_executor_job(self._check, stand_in, folder)
        for each in (FACADES - OPTIONAL_FACADES) & {*version.integration.dependencies}:
            await async_setup_component(hass, each, self._stand_ins.config)
        for each in version.new_companions:
            if not await async_setup_component(hass, each, self._stand_ins.config):
                await hass.async_add_executor_job(self._keep_code, stand_in)
                raise _ObstacleError("takes_restart", other=each)
        return version

    def _check(self, stand_in: StandIn, folder: Path) -> _Version:
        assert stand_in.load
        config_dir = self._placer.config_dir
        try:
            new = {*self._placer.needs(folder).together} - {*stand_in.together}
            for each, place in self._placer.place_all(new).items():
                if place.group != stand_in.group:
                    raise _ObstacleError("apart", other=each, group=stand_in.group)
            integration, files = load_checked(config_dir, folder, stand_in.load)
            if integration is None:
                raise _ObstacleError("refused")
        except Exception as err:
            self._keep_code(stand_in)
            raise ValueError(str(err)) from err
        return _Version(folder, integration, files, sorted(new))

    def _causes(self, error: Exception) -> tuple[str, str]:
        """Return a cause in English, and in the home's language."""
        for each in (error, error.__cause__):
            if isinstance(each, _ObstacleError):
                return str(each), each.phrase.in_words(self._hass)
        return _cause(error), _cause(error)

    def _keep_code(self, stand_in: StandIn) -> None:
        """Undo a check: main's data files must be those of the code that runs on."""
        config_dir = self._placer.config_dir
        with suppress(Exception):
            load_checked(config_dir, stand_in.folder, lambda _: None)
        prune_copies(config_dir, stand_in.domain, stand_in.folder)

    async def _async_switch(self, stand_in: StandIn, version: _Version) -> None:
        """Make a version the integration's. No process may be hosting it."""
        hass, domain, new = self._hass, stand_in.domain, version.integration
        before, had = stand_in.folder, stand_in.platforms

        def switch() -> None:
            stand_in.take_code(new, version.folder, version.files.gaps)
            stand_in.replace_code_of(new, version.files.names)
            # A neighbour's process may have imported from the last one.
            prune_copies(self._placer.config_dir, domain, version.folder, before)

        stand_in.gaps.async_hide()
        await hass.async_add_executor_job(switch)
        await async_replace_integration(hass, new)
        for each in (OFFER, DECLINED):
            ir.async_delete_issue(hass, DOMAIN, f"{each}_{domain}")
        self._trials.async_reset(domain)
        async_set_versions(hass, domain, running=str(new.version), ready=None)
        async_dispatcher_send(hass, SIGNAL_SWITCHED, stand_in)
        for entry in hass.config_entries.async_entries(domain):
            # Other code may mend it, and a failed migration cannot be reloaded.
            if entry.state in _FAILED:
                set_retrying(hass, entry, stand_in.unavailable())
        _LOGGER.info("%s now has the code of version %s", domain, new.version)
        if domain not in hass.config.components:
            return
        stand_in.gaps.async_show()
        hass.async_create_background_task(
            _async_offer_platforms(stand_in, new), "sandbox platforms"
        )
        if late := (stand_in.platforms - had) & _ASKED_ONCE:
            async_raise_issue(
                hass,
                "restart_for_update",
                {
                    "integration": domain,
                    "platforms": ", ".join(map(code, sorted(late))),
                },
                issue_id=f"restart_for_update_{domain}",
                is_fixable=True,
            )


async def _async_offer_platforms(stand_in: StandIn, new: Integration) -> None:
    """Have the platforms looked at again, once a process has said what is in them."""
    if names := stand_in.platforms & PLATFORMS.keys():
        # The set-up meets any error too, and reports it.
        with suppress(Exception):
            await stand_in.async_loaded_peer()
            modules = await new.async_get_platforms(names)
            process_platforms(stand_in.hass, stand_in.domain, modules)


def _cause(error: Exception) -> str:
    return (isinstance(error, OSError) and error.strerror) or str(error)


def is_complete(stand_in: StandIn) -> bool:
    """Return whether the installed folder has what no version lacks. This blocks."""
    installed, package = stand_in.installed, "__init__.py"
    return (installed / MANIFEST).is_file() and (
        (installed / package).exists() or not (stand_in.folder / package).exists()
    )
