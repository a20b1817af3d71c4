"""Sets up the integration."""

from pathlib import Path

from homeassistant.const import EVENT_HOMEASSISTANT_STOP
from homeassistant.core import Event, HomeAssistant
from homeassistant.helpers.translation import async_load_integrations
from homeassistant.helpers.typing import ConfigType

from ..access.cloudhooks import CloudhookOwners
from ..access.consent import Consent
from ..access.grants.asks import Asks
from ..access.grants.store import Grants
from ..access.network.given_addresses import GivenAddresses
from ..access.signing_out import async_follow_grants
from ..features import optional
from ..loading.sources.tracker import SourceTracker
from ..loading.stand_in import DATA_STAND_INS
from ..loading.stand_ins import stand_ins_of
from ..loading.update_offers import UpdateOffers
from ..loading.updating import Updater
from ..model.const import DOMAIN
from ..model.errors import CapabilityOffError
from ..model.settings import Settings, load_chosen
from ..model.tidying import prepare_restore
from ..placement import hook, sharing_issue
from ..placement.fallback.handover import logging_failure
from ..placement.moving.at_start import DATA_OUTCOMES
from ..placement.moving.notices import async_show_outcomes
from ..supervision.manager import SandboxManager
from ..supervision.needs import proposing
from ..util.early_imports import async_result
from ..util.phrases import english
from . import panel, services, websocket_api
from .issues import move_offer, startup_notices
from .issues.full_disk import DiskWatch
from .issues.leaving import Uninstaller, sandboxed
from .issues.restarting import FIRST_START, async_ask_for_restart
from .machines import logbook
from .machines.issues import MachineIssues
from .usage_history import UsageHistory


async def async_setup(hass: HomeAssistant, config: ConfigType) -> None:
    """Make the manager, and mend what is missing of the install."""
    # Home Assistant would load them only by the end of this, too late for a phrase.
    await async_load_integrations(hass, {DOMAIN})
    # A crash is logged in English, and by then the disk may have failed.
    await hass.async_add_executor_job(english)
    await DiskWatch(hass).async_start()
    if DATA_STAND_INS not in hass.data:
        await _async_start_late(hass)
    stand_ins = hass.data[DATA_STAND_INS]
    await hass.async_add_executor_job(stand_ins.placer.keep_what_is_on_main)
    off = await async_result(hass, optional.survey)
    if "git_sources" in off and stand_ins.placer.pins:
        # The loader finds none of those, so none could be named in its own issue.
        raise CapabilityOffError("git_sources")
    await Consent(hass, stand_ins.placer).async_load()
    await Grants(hass, stand_ins.placer).async_load()
    await async_follow_grants(hass, stand_ins.placer)
    Asks(hass, stand_ins.neighbours).async_start()
    await GivenAddresses(hass, stand_ins.placer).async_load()
    await CloudhookOwners(hass).async_load()
    if "resources" not in off:
        await optional.member("web.resource_book", "book_of")(hass).async_start()
    chosen = await hass.async_add_executor_job(load_chosen, stand_ins.placer.config_dir)
    settings = stand_ins.placer.respelled(Settings(config.get(DOMAIN, {}), chosen))
    stand_ins.placer.settings = settings
    await proposing.async_setup(hass, stand_ins.placer)
    stand_ins.manager = SandboxManager(
        hass, settings, stand_ins.placer, stand_ins.new_supervisor
    )
    await UpdateOffers(hass, Updater(hass)).async_start()
    Uninstaller(hass, is_in_yaml=DOMAIN in config).async_start()
    await stand_ins.manager.levels.async_save()
    await stand_ins.manager.async_start()

    async def async_stop(event: Event) -> None:
        await stand_ins.manager.async_stop(event)
        await hass.async_add_executor_job(prepare_restore, hass)

    hass.bus.async_listen_once(EVENT_HOMEASSISTANT_STOP, async_stop)
    websocket_api.async_setup(hass, stand_ins.manager)
    services.async_setup(hass)
    UsageHistory(hass, stand_ins.manager).async_start()
    MachineIssues(hass, stand_ins.manager).async_start()
    logbook.async_setup(hass)
    panel.async_setup(hass)
    optional.attempt(off, "configuration.configuration_check", "add_to_checks", hass)
    await SourceTracker(hass, config).async_start()
    if "mqtt" not in off:
        await optional.member("connectivity.broker.discovery", "Discovery")(
            hass
        ).async_start(stand_ins.placer)
    if DATA_OUTCOMES in hass.data:
        async_show_outcomes(hass, hass.data.pop(DATA_OUTCOMES))
    await sharing_issue.async_update(hass, stand_ins.placer)
    if stand_ins.placer.was_lost:
        startup_notices.async_note_lost_placements(hass, sandboxed(stand_ins.placer))
    startup_notices.async_note_release(hass)
    startup_notices.async_offer_way_back(hass)
    await move_offer.async_offer(hass)


async def _async_start_late(hass: HomeAssistant) -> None:
    """Add the hook. This boot has resolved integrations without it."""
    with logging_failure("mend the boot hook"):
        await hass.async_add_executor_job(hook.add, Path(hass.config.config_dir))
    placer = (await hass.async_add_executor_job(stand_ins_of, hass)).placer
    if domains := [each for group in placer.groups().values() for each in group]:
        await startup_notices.async_note_lost_hook(hass, domains)
    else:
        async_ask_for_restart(hass, FIRST_START)
