"""Keeps the stored sources in step with what the resolvers say.

A domain that has no code yet gets it at once. Home Assistant loads an integration's
manifest and data files only once, so any other change is made at the next start. A
repair issue is open for as long as a domain has other code than was named.
"""

import asyncio
from contextlib import suppress
import logging
from pathlib import Path

from homeassistant import loader
from homeassistant.core import CoreState, HomeAssistant, callback
from homeassistant.helpers import config_validation as cv, issue_registry as ir
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.start import async_at_started
from homeassistant.helpers.typing import ConfigType
from homeassistant.setup import async_setup_component
from homeassistant.util.hass_dict import HassKey

from ...ha.releases import async_clear_custom_components_cache
from ...model.const import DOMAIN, MAIN
from ...model.errors import DownloadError, SourceError
from ...model.git_sources import DATA_RESOLVERS, SIGNAL_RESOLVERS, GitSource
from ...model.limits import FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS
from ...placement.pins import DOMAIN_NAME, Pins, code_folder, load_pins, save_pins
from ...util.markdown import code
from ...util.phrases import Phrase
from ..stand_in import DATA_STAND_INS
from .cache import async_fetch, prune

_LOGGER = logging.getLogger(__name__)

DATA_TRACKER: HassKey[SourceTracker] = HassKey("sandbox.sources")

_ISSUES = ("source_refused", "source_restart", "source_unclaimed")
_ON_MAIN = "it is in Home Assistant itself, and a git source runs only in a sandbox"


class SourceTracker:
    """Asks the resolvers, fetches what they name, and tells the user."""

    def __init__(self, hass: HomeAssistant, config: ConfigType) -> None:
        """Take the home's YAML, for integrations whose code comes late."""
        self._hass = hass
        self._config = config
        self._config_dir = Path(hass.config.config_dir)
        self._stand_ins = hass.data[DATA_STAND_INS]
        self._placer = self._stand_ins.placer
        self._stored: Pins = {}
        self._forgotten: set[str] = set()
        self._refusals: dict[tuple[str, GitSource], SourceError] = {}
        self._is_due = asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    async def async_start(self) -> None:
        """Look at the sources now, once started, and for each new resolver."""
        hass = self._hass
        self._stored = await hass.async_add_executor_job(load_pins, self._config_dir)
        hass.data[DATA_TRACKER] = self
        async_dispatcher_connect(hass, SIGNAL_RESOLVERS, self._async_on_resolver)
        async_at_started(hass, self._async_wake)
        self._async_wake()

    @callback
    def async_forget(self, domain: str) -> None:
        """Give a domain back to its installed folder, unless a resolver names it."""
        self._forgotten.add(domain)
        self._async_wake()

    @callback
    def _async_on_resolver(self) -> None:
        self._refusals.clear()
        self._async_wake()

    @callback
    def _async_wake(self, *_: object) -> None:
        self._is_due.set()
        # A home without sources runs nothing for them.
        resolvers = self._hass.data.get(DATA_RESOLVERS)
        if self._task is None and (resolvers or self._stored):
            self._task = self._hass.async_create_background_task(
                self._async_run(), "sandbox sources", eager_start=False
            )

    async def _async_run(self) -> None:
        retry: int | None = None
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._is_due.wait(), retry)
            self._is_due.clear()
            longer = (
                min(2 * retry, LAST_RETRY_SECONDS) if retry else FIRST_RETRY_SECONDS
            )
            retry = None
            if not (self._hass.data.get(DATA_RESOLVERS) or self._stored):
                continue
            for domain in await self._async_candidates():
                try:
                    await self._async_follow(domain)
                except Exception as err:
                    if isinstance(err, DownloadError):
                        retry = longer
                    elif not isinstance(err, SourceError):
                        _LOGGER.exception("Cannot follow the source of %s", domain)
                    self._show(domain, "source_refused", cause=code(str(err)))
            await self._hass.async_add_executor_job(self._prune)

    async def _async_candidates(self) -> list[str]:
        """Return the domains to ask about."""
        hass = self._hass
        known = {
            *self._placer.custom,
            *self._stored,
            *await loader.async_get_custom_components(hass),
            *hass.config_entries.async_domains(),
        }
        candidates = await hass.async_add_executor_job(
            lambda: {each for each in known if not self._objection(each)}
        )
        asked_for = (domains for _, domains in hass.data.get(DATA_RESOLVERS, ()))
        return sorted(candidates.union(*asked_for))

    def _objection(self, domain: str) -> str | None:
        """Return why a domain can have no git source. This blocks."""
        placer = self._placer
        if not DOMAIN_NAME.fullmatch(domain):
            return f"{domain!r} is no valid domain"
        if domain in placer.pins or (folder := placer.find(domain)) is None:
            return None
        if placer.is_built_in(folder):
            return f"{domain} is a built-in integration"
        return _ON_MAIN if placer.place_folder(folder).group == MAIN else None

    async def _async_follow(self, domain: str) -> None:
        """Bring one domain as near to its source as it can get without a restart."""
        resolvers = self._hass.data.get(DATA_RESOLVERS, ())
        named = next(filter(None, (resolve(domain) for resolve, _ in resolvers)), None)
        if why := await self._hass.async_add_executor_job(self._objection, domain):
            if named:
                raise SourceError(why)
            return
        if not named and domain in self._forgotten:
            await self._async_store(
                {d: s for d, s in self._stored.items() if d != domain}
            )
        if source := named or self._stored.get(domain):
            try:
                await self._async_fetch(domain, source)
            except SourceError:
                await self._async_store({domain: None} | self._stored)
                raise
            await self._async_store(self._stored | {domain: source})
            await self._async_load(domain, source)

        if (
            not named
            and domain in self._stored
            and self._hass.state is CoreState.running
        ):
            self._show(domain, "source_unclaimed")
        elif source and source.commit != self._commit_in_force(domain):
            self._show(domain, "source_restart", next=self._described(source))
        elif domain in self._placer.pins and domain not in self._stored:
            self._show(domain, "source_restart", next=self._words("custom"))
        else:
            self._show(domain, None)

    async def _async_fetch(self, domain: str, source: GitSource) -> None:
        """Fetch a source. An archive that was refused is not downloaded again."""
        if refusal := self._refusals.get((domain, source)):
            raise refusal
        try:
            await async_fetch(self._hass, domain, source)
        except SourceError as err:
            if not isinstance(err, DownloadError):
                self._refusals[domain, source] = err
            raise

    async def _async_store(self, pins: Pins) -> None:
        if pins != self._stored:
            await self._hass.async_add_executor_job(save_pins, self._config_dir, pins)
            self._stored = pins

    async def _async_load(self, domain: str, source: GitSource) -> None:
        """Give a domain its code, if the loader has none for it yet."""
        hass = self._hass
        with suppress(loader.IntegrationNotLoaded):
            loader.async_get_loaded_integration(hass, domain)
            return
        if domain in self._stand_ins.by_domain:
            return
        placement = await hass.async_add_executor_job(self._placer.pin, domain, source)
        if placement.group == MAIN:
            raise SourceError(_ON_MAIN)
        async_clear_custom_components_cache(hass)
        await loader.async_get_integration(hass, domain)
        if hass.config_entries.async_has_entries(domain) or domain in map(
            cv.domain_key, self._config
        ):
            hass.async_create_task(async_setup_component(hass, domain, self._config))

    def _commit_in_force(self, domain: str) -> str | None:
        source = self._placer.pins.get(domain)
        return source.commit if source else None

    def _prune(self) -> None:
        pins = (*self._stored.items(), *self._placer.pins.items())
        prune(
            self._config_dir,
            [code_folder(self._config_dir, d, s) for d, s in pins if s],
        )

    @callback
    def _show(self, domain: str, key: str | None, **placeholders: str) -> None:
        """Make this the one issue about a domain's source."""
        for other in {*_ISSUES} - {key}:
            ir.async_delete_issue(self._hass, DOMAIN, f"{other}_{domain}")
        if key is None:
            return
        placer = self._placer
        if domain not in placer.pins:
            current = self._words("installed" if domain in placer.domains else "none")
        elif (source := placer.pins[domain]) and domain in self._stand_ins.by_domain:
            current = self._described(source)
        else:
            current = self._words("none")
        is_refusal = key == "source_refused"
        ir.async_create_issue(
            self._hass,
            DOMAIN,
            f"{key}_{domain}",
            data={"integration": domain},
            is_fixable=key == "source_unclaimed",
            severity=ir.IssueSeverity.ERROR if is_refusal else ir.IssueSeverity.WARNING,
            translation_key=key,
            translation_placeholders={"integration": domain, "current": current}
            | placeholders,
        )

    def _described(self, source: GitSource) -> str:
        return self._words("commit", commit=source.commit, url=source.url)

    def _words(self, key: str, **placeholders: str) -> str:
        return Phrase(f"source.{key}", placeholders).in_markdown(self._hass)
