"""The feed of all that there is to say about one integration."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, ClassVar

from homeassistant.core import HomeAssistant
from homeassistant.helpers import config_validation as cv, issue_registry as ir
from homeassistant.helpers.typing import VolDictType

from ...ha.releases import vol
from ...loading.stand_in import DATA_STAND_INS
from ...loading.updating import DECLINED
from ...loading.versions import versions_of
from ...model.const import DOMAIN, MAIN
from ...util.ring import Ring
from . import crashes, options, permissions
from .feed import Feed
from .listing import async_rows
from .notices import Notices
from .resources import ResourceMeter


class IntegrationFeed(Feed):
    """Serves `sandbox/subscribe_integration`. It need not be in use."""

    FIELDS: ClassVar[VolDictType] = {vol.Required("integration"): cv.string}

    def __init__(self, hass: HomeAssistant, request: Mapping[str, Any]) -> None:
        """Start with nothing sent."""
        super().__init__(hass, request)
        self._domain: str = request["integration"].strip().lower()
        self._group = MAIN
        self._stand_ins = hass.data[DATA_STAND_INS]
        self._meter = ResourceMeter(hass)

    async def async_facts(self) -> dict[str, Any]:
        """Look at its place, permissions, options and crashes."""
        hass, domain, notices = self.hass, self._domain, Notices(self.hass)
        if (row := (await async_rows(hass, [domain], notices)).get(domain)) is None:
            self._group = MAIN
            return self.changed(integration=None)
        self._group = group = row["group"]
        placer = self._stand_ins.placer
        # An uninstalled one keeps its place, for its data's sake.
        neighbours = [e for e in placer.neighbours(domain) if e in placer.domains]
        declined = ir.async_get(hass).async_get_issue(DOMAIN, f"{DECLINED}_{domain}")
        return self.changed(
            integration=row,
            versions=asdict(versions_of(hass, domain))
            | {"is_declined": bool(declined and declined.active)},
            repairs=notices.repairs_of(domain, group),
            neighbours=neighbours,
            permissions=permissions.describe(hass, domain, neighbours),
            options=None if group == MAIN else options.describe(hass, group),
            crashes=await crashes.async_describe(hass, domain, group),
        )

    async def async_figures(self) -> dict[str, Any]:
        """Look at what its sandbox uses and talks to, and at what it has done."""
        if self._group == MAIN:
            return {}
        supervisor = self._stand_ins.manager.async_supervisor(self._group)
        news = self.changed(
            use=await self._meter.async_measure(supervisor),
            hosts=supervisor.network.contacts.describe(),
        )
        if stand_in := self._stand_ins.by_domain.get(self._domain):
            news |= self._added("log", stand_in.activity.log)
            news |= self._added("deeds", stand_in.activity.deeds)
        return news

    def _added(self, part: str, ring: Ring[Any]) -> dict[str, Any]:
        items = [{"id": number, **it._asdict()} for number, it in self.unread(ring)]
        return {part: items} if items else {}
