"""Notices that an integration's installed folder has changed, and offers to run it."""

from contextlib import suppress
from datetime import timedelta

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.event import async_track_time_interval

from ..model.const import DOMAIN, VERSIONS_FOLDER
from ..model.issues import async_raise_issue
from ..model.limits import CODE_WATCH_SECONDS
from ..util.disk import listing
from ..util.markdown import code
from .code_copies import Survey, prune_others
from .previous.kept_code import version_in
from .stand_in import DATA_STAND_INS, StandIn
from .updating import DECLINED, OFFER, SIGNAL_SWITCHED, Updater, is_complete
from .versions import async_set_versions


class UpdateOffers:
    """Keeps a repair issue open for each that runs other code than is installed."""

    def __init__(self, hass: HomeAssistant, updater: Updater) -> None:
        """Start with nothing seen."""
        self._hass = hass
        self._updater = updater
        self._stand_ins = hass.data[DATA_STAND_INS]
        self._judged: dict[str, tuple[object, ...]] = {}
        self._is_looking = False

    async def async_start(self) -> None:
        """Drop the copies of what has left, and watch the folders of the rest."""
        hass, config_dir = self._hass, self._stand_ins.placer.config_dir
        await self._updater.async_start()
        remembered = await hass.async_add_executor_job(
            listing, config_dir / VERSIONS_FOLDER
        )
        copied = {k for k, v in self._stand_ins.by_domain.copy().items() if v.has_copy}
        await hass.async_add_executor_job(
            prune_others, config_dir, copied.union(remembered)
        )
        async_dispatcher_connect(hass, SIGNAL_SWITCHED, self._on_switched)
        # A watch by the kernel ends with the folder, and sees no network share.
        async_track_time_interval(
            hass,
            self._async_look,
            timedelta(seconds=CODE_WATCH_SECONDS),
            cancel_on_shutdown=True,
        )
        for domain, record in self._updater.history.records.items():
            if record.declined:
                self._on_switched(self._stand_ins.by_domain[domain])

    @callback
    def _on_switched(self, stand_in: StandIn) -> None:
        """Look at once, as what is installed need not be what has begun to run."""

        async def look() -> None:
            async with self._updater.lock:
                self._judged.pop(stand_in.domain, None)
            await self._async_look_at(stand_in)

        if stand_in.has_copy:
            self._hass.async_create_background_task(look(), "sandbox update offer")

    async def _async_look(self, _: object) -> None:
        if self._is_looking:
            return
        self._is_looking = True
        try:
            for stand_in in self._stand_ins.by_domain.copy().values():
                if stand_in.has_copy and stand_in.has_run:
                    await self._async_look_at(stand_in)
        finally:
            self._is_looking = False

    async def _async_look_at(self, stand_in: StandIn) -> None:
        hass, domain, running = self._hass, stand_in.domain, stand_in.folder
        ready, seen, kind = None, None, None
        with suppress(OSError):
            if survey := await self._updater.async_changed(stand_in):
                if (seen := (running, survey.stamp)) == self._judged.get(domain):
                    return
                ready = await hass.async_add_executor_job(_ready, stand_in, survey)
        if ready is not None:
            is_declined = await self._updater.async_is_declined(stand_in)
            kind = DECLINED if is_declined else OFFER
        if self._updater.lock.locked() or stand_in.folder != running:
            return
        self._judged[domain] = seen or ()
        async_set_versions(hass, domain, ready=ready)
        for each in {OFFER, DECLINED} - {kind}:
            ir.async_delete_issue(hass, DOMAIN, f"{each}_{domain}")
        if kind:
            async_raise_issue(
                hass,
                kind,
                {"integration": domain, "version": code(ready or "")},
                issue_id=f"{kind}_{domain}",
                is_fixable=True,
                data={"integration": domain},
                issue_domain=domain,
            )


def _ready(stand_in: StandIn, survey: Survey) -> str | None:
    """Return the installed version, if that is whole and other code than runs."""
    if is_complete(stand_in) and not survey.has_files_of(stand_in.folder):
        return version_in(stand_in.installed) or "?"
    return None
