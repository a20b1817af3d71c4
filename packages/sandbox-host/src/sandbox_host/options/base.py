"""What the steps of the options flow have in common."""

from collections.abc import Iterable, Mapping
from typing import Any

from homeassistant.config_entries import ConfigFlowResult, OptionsFlow
from homeassistant.helpers.selector import (
    SelectOptionDict,
    SelectSelector,
    SelectSelectorConfig,
    SelectSelectorMode,
)
from homeassistant.helpers.translation import async_get_translations
from homeassistant.loader import Integration, async_get_integrations

from sandbox_protocol.text import one_line

from .._seams.releases import vol
from ..const import DOMAIN
from ..manager import SandboxManager
from ..placement import Placer
from ..stand_ins import DATA_STAND_INS


class Steps(OptionsFlow):
    """One part of the flow."""

    @property
    def manager(self) -> SandboxManager:
        """Return the manager of the groups."""
        return self.hass.data[DATA_STAND_INS].manager

    @property
    def placer(self) -> Placer:
        """Return the records of where integrations run."""
        return self.hass.data[DATA_STAND_INS].placer

    async def async_labels(self, domains: Iterable[str]) -> dict[str, str]:
        """Return each one's name in order, with the domain, which cannot mislead."""
        found = await async_get_integrations(self.hass, domains)
        labels = {
            domain: f"{each.name:.60} ({domain})"
            if isinstance(each, Integration)
            else domain
            for domain, each in found.items()
        }
        return dict(sorted(labels.items(), key=lambda each: each[1].casefold()))

    async def async_words(self, selector: str) -> dict[str, str]:
        """Return texts that the frontend has no way to translate where they go."""
        hass, prefix = self.hass, f"component.{DOMAIN}.selector.{selector}.options."
        texts = await async_get_translations(
            hass, hass.config.language, "selector", [DOMAIN]
        )
        return {
            k.removeprefix(prefix): v for k, v in texts.items() if k.startswith(prefix)
        }

    def show(
        self,
        step_id: str,
        fields: Mapping[Any, Any],
        refusal: tuple[Mapping[str, Any], Exception] | None = None,
        *,
        last_step: bool = True,
        **placeholders: str,
    ) -> ConfigFlowResult:
        """Show a form. After a refusal it has the input again, and the cause."""
        schema = vol.Schema(dict(fields))
        if refusal:
            schema = self.add_suggested_values_to_schema(schema, refusal[0])
            placeholders["cause"] = one_line(str(refusal[1]), 500)
        return self.async_show_form(
            step_id=step_id,
            data_schema=schema,
            errors={"base": "refused"} if refusal else None,
            description_placeholders=placeholders,
            last_step=last_step,
        )


def dropdown(
    labels: Mapping[str, str], *, custom_value: bool = False, multiple: bool = False
) -> SelectSelector:
    """Return a choice among values, which are the keys."""
    return SelectSelector(
        SelectSelectorConfig(
            options=[SelectOptionDict(value=k, label=v) for k, v in labels.items()],
            custom_value=custom_value,
            multiple=multiple,
            mode=SelectSelectorMode.DROPDOWN,
        )
    )
