"""Keeps the proposals for each sandboxed integration true to its code and its data."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from time import thread_time
from typing import Any

from homeassistant.config_entries import (
    SIGNAL_CONFIG_ENTRY_CHANGED,
    ConfigEntry,
    ConfigEntryChange,
)
from homeassistant.const import EVENT_SERVICE_REGISTERED
from homeassistant.core import Event, HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.start import async_at_started

from sandbox_protocol.tables.findings import Findings

from ...access.grants.asks import DATA_ASKS
from ...access.grants.kinds import Grant
from ...access.grants.store import DATA_GRANTS, SIGNAL_GRANTS
from ...features.hosted import (
    DATA_HOSTED,
    SIGNAL_CONFIGURED,
    SIGNAL_STORED,
    HostedIntegration,
)
from ...model import limits
from ...model.const import DOMAIN
from ...model.issues import async_raise_issue
from ...placement.placer import Placer
from ...placement.rules import Reason
from .advice import advice_on
from .names import Names, chosen_in, is_store_of, names_in_store, names_in_stores
from .records import SIGNAL_SETTLED, NeedRecords, keeps_to_itself
from .wanted import wanted
from .watching import async_welcome

ADVICE = "advice"
"""The repair issue that offers a move to main. Its id ends in the domain."""


async def async_setup(hass: HomeAssistant, placer: Placer) -> None:
    """Finish the moves from main, and begin to propose once the home has started."""
    records = NeedRecords(hass, placer)
    await records.async_load()
    await async_welcome(hass, placer)
    async_at_started(hass, Proposer(hass, records).async_start)


@dataclass(slots=True)
class _Watch:
    """What is known of one integration."""

    is_due: bool = False
    task: asyncio.Task[None] | None = None
    is_scanned: bool = False
    findings: Findings | None = None
    place: tuple[str, Path] | None = None
    stores: dict[str, Names] | None = None
    unread: dict[str, bytes] = field(default_factory=dict)
    """The latest content of the stores that have changed."""
    wanted: list[Grant] = field(default_factory=list)
    is_advised: bool = False


class Proposer:
    """Looks at an integration in the background, whenever it may have changed."""

    def __init__(self, hass: HomeAssistant, records: NeedRecords) -> None:
        """Start with nothing known."""
        self.hass = hass
        self._records = records
        self._placer = records.placer
        self._hosted = hass.data.setdefault(DATA_HOSTED, {})
        self._watches: dict[str, _Watch] = {}

    @callback
    def async_start(self, hass: HomeAssistant) -> None:
        """Look at all that are in use, and follow them."""
        async_dispatcher_connect(hass, SIGNAL_CONFIG_ENTRY_CHANGED, self._on_entry)
        async_dispatcher_connect(hass, SIGNAL_CONFIGURED, self._on_configured)
        async_dispatcher_connect(hass, SIGNAL_STORED, self._on_stored)
        async_dispatcher_connect(hass, SIGNAL_GRANTS, self._on_answer)
        async_dispatcher_connect(hass, SIGNAL_SETTLED, self._on_answer)
        hass.bus.async_listen(EVENT_SERVICE_REGISTERED, self._on_new_action)
        for domain in filter(self._is_added, self._hosted.copy()):
            self._look_soon(domain)

    @callback
    def _on_entry(self, change: ConfigEntryChange, entry: ConfigEntry) -> None:
        if self._is_added(entry.domain):
            self._look_soon(entry.domain)
        elif change is ConfigEntryChange.REMOVED:
            self._forget(entry.domain)

    @callback
    def _on_configured(self, domain: str) -> None:
        # This is also how adding it begins, which some cannot finish in a sandbox.
        if watch := self._look_soon(domain):
            watch.is_scanned = False

    @callback
    def _on_stored(self, group: str, key: str, content: bytes) -> None:
        for domain, watch in list(self._watches.items()):
            if (
                self._hosted[domain].group == group
                and is_store_of(self._placer, domain, group, key)
                and len({key, *watch.unread, *(watch.stores or ())})
                <= limits.MAX_NAMING_STORES
            ):
                is_cache = len(content) > limits.MAX_NAMING_STORE_BYTES
                watch.unread[key] = b"" if is_cache else content
                self._look_soon(domain)

    @callback
    def _on_answer(self, domain: str) -> None:
        if watch := self._watches.get(domain):
            self._propose(domain, watch)
            self._look_soon(domain)

    @callback
    def _on_new_action(self, _: Event[Any]) -> None:
        for domain in list(self._watches):
            self._look_soon(domain)

    def _look_soon(self, domain: str) -> _Watch | None:
        hass, hosted = self.hass, self._hosted.get(domain)
        if hosted is None or keeps_to_itself(hosted.folder) or hass.is_stopping:
            return None
        watch = self._watches.setdefault(domain, _Watch())
        watch.is_due = True
        if watch.task is None or watch.task.done():
            watch.task = hass.async_create_background_task(
                self._async_follow(hosted, watch), "sandbox needs", eager_start=False
            )
        return watch

    def _is_added(self, domain: str) -> bool:
        hosted = self._hosted.get(domain)
        return bool(hosted and (hosted.section or self._entries(domain)))

    def _entries(self, domain: str) -> list[ConfigEntry]:
        return self.hass.config_entries.async_entries(domain, include_ignore=False)

    def _forget(self, domain: str) -> None:
        self._records.async_forget(domain)
        if watch := self._watches.pop(domain, None):
            if watch.task:
                watch.task.cancel()
            self.hass.data[DATA_ASKS].async_propose(domain, ())
            ir.async_delete_issue(self.hass, DOMAIN, f"{ADVICE}_{domain}")

    async def _async_follow(self, hosted: HostedIntegration, watch: _Watch) -> None:
        domain = hosted.domain
        while watch.is_due:
            watch.is_due = False
            if not watch.is_scanned:
                watch.is_scanned = True
                watch.findings = await self._records.async_findings(
                    domain, hosted.folder, may_wait=True
                )
                self._advise(hosted, watch)
            if watch.place != (place := (hosted.group, hosted.folder)):
                # A move or another version may have brought other stores.
                watch.place, watch.stores = place, None
            entries = self._entries(domain)
            data = [
                *chosen_in(e for e in entries if not e.disabled_by),
                hosted.section.config,
            ]
            unread, watch.unread = watch.unread, {}
            names, watch.stores, spent = await self.hass.async_add_executor_job(
                self._read, hosted, data, watch.stores, unread
            )
            began = thread_time()
            is_off = not hosted.section and all(each.disabled_by for each in entries)
            watch.wanted = (
                [] if is_off else wanted(self.hass, domain, names, watch.findings)
            )
            self._propose(domain, watch)
            spent += thread_time() - began
            # However often it saves, this takes only a small share of a processor.
            await asyncio.sleep(max(limits.ASK_SECONDS, spent / limits.NAMING_SHARE))

    def _read(
        self,
        hosted: HostedIntegration,
        data: object,
        stores: Mapping[str, Names] | None,
        unread: Mapping[str, bytes],
    ) -> tuple[Names, dict[str, Names], float]:
        """Return all that it names, what each store does, and the time. This blocks."""
        began = thread_time()
        if stores is None:
            stores = names_in_stores(self._placer, hosted.domain, hosted.group)
        stores = {**stores, **{k: names_in_store(v) for k, v in unread.items()}}
        names = Names.of_all([Names.of(data), *stores.values()])
        return (
            names,
            {k: v for k, v in stores.items() if v != Names()},
            thread_time() - began,
        )

    def _propose(self, domain: str, watch: _Watch) -> None:
        held = self.hass.data[DATA_GRANTS].book.of(domain)
        # So what the user withdraws later is not proposed again.
        self._records.async_settle(domain, held.intersection(watch.wanted))
        settled = self._records.settled(domain)
        proposed = [each for each in watch.wanted if each not in settled]
        self.hass.data[DATA_ASKS].async_propose(domain, proposed[: limits.MAX_ASKS])

    def _advise(self, hosted: HostedIntegration, watch: _Watch) -> None:
        """Offer a move to main, unless the user has put it where it is."""
        hass, domain = self.hass, hosted.domain
        placed = self._placer.placed.get(domain)
        is_chosen = placed is not None and placed.reason is Reason.ASSIGNED
        advice = None if is_chosen else advice_on(hosted.folder, watch.findings)
        if advice is None:
            ir.async_delete_issue(hass, DOMAIN, f"{ADVICE}_{domain}")
        elif not watch.is_advised:
            async_raise_issue(
                hass,
                ADVICE,
                {"integration": domain, "reason": advice.in_words(hass)},
                issue_id=f"{ADVICE}_{domain}",
                data={"integration": domain},
                is_fixable=True,
                issue_domain=domain,
            )
        watch.is_advised = advice is not None
