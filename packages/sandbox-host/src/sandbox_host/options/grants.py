"""Edits one integration's grants."""

from typing import Any

from homeassistant.config_entries import ConfigFlowResult
from homeassistant.data_entry_flow import section
from homeassistant.helpers import area_registry as ar, label_registry as lr

from sandbox_protocol.tables.grants import Kind

from .._seams.releases import vol
from ..errors import GrantError
from ..grants import scope
from ..grants.asks import DATA_ASKS
from ..grants.fix_flow import async_reload_entries
from ..grants.kinds import KINDS, Grant, as_lists, from_lists
from ..grants.store import DATA_GRANTS
from ..leaving import sandboxed
from ..markdown import plain
from .base import Steps, dropdown

_USUAL = (Kind.READ, Kind.CONTROL, Kind.ACTIONS)
_MORE = "more"


class GrantSteps(Steps):
    """The choice of an integration, and its grants."""

    _grantee: str
    _shown: frozenset[Grant]

    async def async_step_grants(
        self, user_input: dict[str, Any] | None = None
    ) -> ConfigFlowResult:
        """Choose among those that are sandboxed, or have grants from when they were."""
        book = self.hass.data[DATA_GRANTS].book
        if user_input is not None:
            self._grantee = user_input["integration"]
            self._shown = book.of(self._grantee)
            return await self.async_step_edit_grants()
        if not (labels := await self.async_labels({*sandboxed(self.placer), *book})):
            return self.async_abort(reason="no_sandboxes")
        fields = {vol.Required("integration"): dropdown(labels)}
        return self.show("grants", fields, last_step=False)

    async def async_step_edit_grants(
        self, user_input: dict[str, Any] | None = None
    ) -> ConfigFlowResult:
        """Give what was added to the form, and withdraw what was taken out."""
        domain, refusal = self._grantee, None
        if user_input is not None:
            try:
                await self._async_change(user_input | user_input.get(_MORE, {}))
            except GrantError as err:
                refusal = (user_input, err)
            else:
                return self.async_create_entry(data={})
        held = as_lists(self._shown)
        fields = {
            kind: (
                vol.Optional(
                    kind.value, description={"suggested_value": held.get(kind, [])}
                ),
                dropdown(self._choices(kind), custom_value=True, multiple=True),
            )
            for kind in Kind
        }
        rare = [kind for kind in Kind if kind not in _USUAL]
        more = section(
            vol.Schema(dict(map(fields.__getitem__, rare))),
            {"collapsed": held.keys().isdisjoint(rare)},
        )
        return self.show(
            "edit_grants",
            {**dict(map(fields.__getitem__, _USUAL)), vol.Required(_MORE): more},
            refusal,
            integration=plain((await self.async_labels([domain]))[domain]),
        )

    async def _async_change(self, lists: dict[str, Any]) -> None:
        hass, domain, wanted = self.hass, self._grantee, from_lists(lists)
        # What was granted elsewhere while the form was open stays.
        added, grants = wanted - self._shown, hass.data[DATA_GRANTS]
        grants.async_change(domain, added, self._shown - wanted)
        await grants.async_save()
        await self.manager.async_refresh_copies(domain)
        if added:
            async_reload_entries(hass, domain)

    def _choices(self, kind: Kind) -> dict[str, str]:
        """Return what it has or has asked for, and then what the home has to offer."""
        hass, rule = self.hass, KINDS[kind].rule
        known = (*sorted(self._shown), *hass.data[DATA_ASKS].open(self._grantee))
        values = [each.value for each in known if each.kind is kind]
        if rule is scope.RULE:
            values += (f"area:{each}" for each in ar.async_get(hass).areas)
            values += (f"label:{each}" for each in lr.async_get(hass).labels)
            values += (*sorted(hass.states.async_entity_ids()), scope.EVERYTHING)
        return {each: rule.label(hass, each) for each in values}
