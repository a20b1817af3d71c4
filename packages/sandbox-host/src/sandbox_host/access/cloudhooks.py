"""Whose each cloudhook is.

The cloud does not record that, and the webhooks cannot tell: an integration makes
its cloudhook before it registers the webhook, and deletes it afterwards.
"""

from collections.abc import Collection
from typing import TypedDict

from homeassistant.const import CONF_WEBHOOK_ID
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.storage import Store
from homeassistant.util.hass_dict import HassKey

from ..ha.components import cloud as seam
from ..model.limits import MIN_TOKEN_CHARS

DATA_CLOUDHOOKS: HassKey[CloudhookOwners] = HassKey("sandbox.cloudhooks")


class _Record(TypedDict):
    domain: str
    cloudhook_id: str
    """So that a later cloudhook for the same webhook inherits no owner."""


class CloudhookOwners:
    """The stored owners, by webhook id. Each lasts as long as its cloudhook."""

    def __init__(self, hass: HomeAssistant) -> None:
        """Start with none."""
        self._hass = hass
        self._store = Store[dict[str, _Record]](
            hass, 1, "sandbox.cloudhooks", private=True
        )
        self._records: dict[str, _Record] = {}

    async def async_load(self) -> None:
        """Read the owners, and make them known."""
        self._records = await self._store.async_load() or {}
        self._hass.data[DATA_CLOUDHOOKS] = self

    def owner(self, webhook_id: str) -> str | None:
        """Return the integration on record for a webhook's cloudhook."""
        if (record := self._records.get(webhook_id)) is None:
            return None
        # Until the cloud is set up, there is no telling whether the cloudhook is gone.
        if "cloud" in self._hass.config.components:
            cloudhook = seam.cloudhooks(self._hass).get(webhook_id, {})
            if cloudhook.get("cloudhook_id") != record["cloudhook_id"]:
                return None
        return record["domain"]

    def users(self, webhook_id: str) -> list[str]:
        """Return the integrations that have registered a webhook or stored its id."""
        registered = seam.webhook_domain(self._hass, webhook_id)
        stored = [
            entry.domain
            for entry in self._hass.config_entries.async_entries()
            if entry.data.get(CONF_WEBHOOK_ID) == webhook_id
        ]
        return [registered, *stored] if registered else stored

    def is_open_to(self, domains: Collection[str], webhook_id: str) -> bool:
        """Return whether one group's integrations may have a webhook's cloudhook."""
        if owner := self.owner(webhook_id):
            registered = seam.webhook_domain(self._hass, webhook_id)
            return owner in domains and (registered or owner) in domains
        # One without an owner may date from when the integration ran on main. A child
        # can register or store any id, so only knowing a secret one shows that.
        return all(each in domains for each in self.users(webhook_id)) and (
            len(webhook_id) >= MIN_TOKEN_CHARS
            or webhook_id not in seam.cloudhooks(self._hass)
        )

    @callback
    def async_record(self, webhook_id: str, domain: str) -> None:
        """Store the owner of a webhook's cloudhook, and forget those that are gone."""
        cloudhooks = seam.cloudhooks(self._hass)
        if webhook_id not in cloudhooks or self.owner(webhook_id) == domain:
            return
        self._records = {k: v for k, v in self._records.items() if self.owner(k)}
        self._records[webhook_id] = _Record(
            domain=domain, cloudhook_id=cloudhooks[webhook_id]["cloudhook_id"]
        )
        self._store.async_delay_save(lambda: self._records)
