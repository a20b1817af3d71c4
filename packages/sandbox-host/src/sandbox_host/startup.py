"""Sets up the integration."""

from pathlib import Path

from homeassistant.const import EVENT_HOMEASSISTANT_STOP
from homeassistant.core import Event, HomeAssistant
from homeassistant.helpers.typing import ConfigType

from . import aftermath, backup, hook, optional, services, websocket_api
from .cloudhooks import CloudhookOwners
from .consent import Consent
from .const import DOMAIN
from .errors import CapabilityOffError
from .fallback.handover import logging_failure
from .full_disk import DiskWatch
from .grants.asks import Asks
from .grants.store import Grants
from .leaving import Departure, sandboxed
from .manager import SandboxManager
from .moving.at_start import DATA_OUTCOMES
from .moving.notices import async_show_outcomes
from .restarting import FIRST_START, async_ask_for_restart
from .settings import Settings, load_chosen
from .sources.tracker import SourceTracker
from .stand_ins import DATA_STAND_INS, stand_ins_of


async def async_setup(hass: HomeAssistant, config: ConfigType) -> None:
    """Make the manager, and mend what is missing of the install."""
    await DiskWatch(hass).async_start()
    if DATA_STAND_INS not in hass.data:
        await _async_start_late(hass)
    stand_ins = hass.data[DATA_STAND_INS]
    await hass.async_add_executor_job(stand_ins.placer.keep_what_is_on_main)
    off = await hass.async_add_import_executor_job(optional.survey)
    if "git_sources" in off and stand_ins.placer.pins:
        # The loader finds none of those, so none could be named in its own issue.
        raise CapabilityOffError("git_sources")
    await Consent(hass).async_load()
    await Grants(hass, stand_ins.placer).async_load()
    Asks(hass).async_start()
    await CloudhookOwners(hass).async_load()
    chosen = await hass.async_add_executor_job(load_chosen, stand_ins.placer.config_dir)
    stand_ins.manager = SandboxManager(hass, Settings(config.get(DOMAIN, {}), chosen))
    Departure(hass, is_in_yaml=DOMAIN in config).async_start()
    await stand_ins.manager.levels.async_save()
    await stand_ins.manager.async_start()

    async def async_stop(event: Event) -> None:
        await stand_ins.manager.async_stop(event)
        await hass.async_add_executor_job(backup.prepare_restore, hass)

    hass.bus.async_listen_once(EVENT_HOMEASSISTANT_STOP, async_stop)
    websocket_api.async_setup(hass, stand_ins.manager)
    services.async_setup(hass)
    optional.attempt(off, "configuration.check", "add_to_checks", hass)
    await SourceTracker(hass, config).async_start()
    if "mqtt" not in off:
        await optional.member("broker.discovery", "Discovery")(hass).async_start()
    if DATA_OUTCOMES in hass.data:
        async_show_outcomes(hass, hass.data.pop(DATA_OUTCOMES))
    if stand_ins.placer.was_lost:
        aftermath.async_note_lost_placements(hass, sandboxed(stand_ins.placer))
    aftermath.async_note_release(hass)
    aftermath.async_offer_way_back(hass)


async def _async_start_late(hass: HomeAssistant) -> None:
    """Add the hook. This boot has resolved integrations without it."""
    with logging_failure("mend the boot hook"):
        await hass.async_add_executor_job(hook.add, Path(hass.config.config_dir))
    placer = (await hass.async_add_executor_job(stand_ins_of, hass)).placer
    if domains := [each for group in placer.groups().values() for each in group]:
        await aftermath.async_note_lost_hook(hass, domains)
    else:
        async_ask_for_restart(hass, FIRST_START)
