"""What a user should know before an integration goes into a sandbox."""

from dataclasses import dataclass
from typing import Any

from homeassistant.core import HomeAssistant
from homeassistant.loader import Integration, async_get_integrations

from sandbox_protocol.tables.findings import Sign, Use
from sandbox_protocol.tables.grants import Kind

from ...access.grants.asks import worth_asking
from ...access.grants.kinds import Grant, as_lists
from ...features.hosted import DATA_HOSTED
from ...ha.entries import yaml_config
from ...model.const import MAIN
from ...model.errors import PlacementError
from ...model.limits import MAX_ASKS
from ...model.yaml_sections import section_of
from ...util.phrases import Phrase
from .advice import advice_on, lacks_of
from .names import Names, chosen_in, names_in_stores
from .records import DATA_NEEDS, keeps_to_itself
from .wanted import as_grants, wanted
from .watching import async_tracked_on_main, async_watching


@dataclass(frozen=True, slots=True)
class Preview:
    """What an integration would meet in a sandbox, as far as can be told."""

    needs: list[Grant]
    """What it will ask for, and does not hold yet."""
    watching: list[Grant]
    """What the move itself gives it."""
    frontend: bool
    """Whether it adds panels or scripts, which takes the user's consent."""
    lacks: list[Phrase]
    """What will not work, whatever it is granted."""
    advice: Phrase | None
    """Why it is better left on main."""

    def summary(self, hass: HomeAssistant) -> dict[str, Any]:
        """Return it for an API client, in the home's language."""
        return {
            "needs": as_lists(self.needs),
            "watching": as_lists(self.watching),
            "frontend": self.frontend,
            "lacks": [each.in_words(hass) for each in self.lacks],
            "advice": self.advice and self.advice.in_words(hass),
        }


async def async_preview(hass: HomeAssistant, domain: str) -> Preview:
    """Look at an integration, wherever it runs. Raise if it is not installed."""
    records, run = hass.data[DATA_NEEDS], hass.async_add_executor_job
    placer, hosted = records.placer, hass.data.get(DATA_HOSTED, {}).get(domain)
    if not (folder := hosted.folder if hosted else await run(placer.find, domain)):
        raise PlacementError(f"No integration named {domain!r} is installed")
    findings = await records.async_findings(domain, folder)
    entries = hass.config_entries.async_entries(domain, include_ignore=False)
    side, watching = placer.stored_groups().get(domain, MAIN), []
    if hosted:
        section = hosted.section
    else:
        section = section_of(yaml_config(hass), [domain], hass.config.config_dir)
    if side == MAIN and not hosted:
        tracked = async_tracked_on_main(hass, placer).get(domain, ())
        watching = await async_watching(hass, placer, domain, tracked)

    def read_names() -> Names:
        stores = names_in_stores(placer, domain, side)
        return Names.of_all([Names.of([chosen, section.config]), *stores.values()])

    chosen = chosen_in(entries)
    names = Names() if keeps_to_itself(folder) else await run(read_names)
    needs = [*wanted(hass, domain, names, findings), *await _async_topics(hass, domain)]
    given = set(watching)
    needs = [each for each in dict.fromkeys(needs) if each not in given]
    return Preview(
        needs=[*worth_asking(hass, domain, [domain], needs)][:MAX_ASKS],
        watching=[*worth_asking(hass, domain, [domain], watching)],
        frontend=findings is not None and Use.FRONTEND in findings[Sign.USES],
        lacks=await run(lacks_of, placer, folder, findings),
        advice=advice_on(folder, findings),
    )


async def _async_topics(hass: HomeAssistant, domain: str) -> list[Grant]:
    """Return the topics by which its manifest has it discovered."""
    if not hass.config_entries.async_has_entries("mqtt"):
        return []
    if hosted := hass.data.get(DATA_HOSTED, {}).get(domain):
        topics = hosted.mqtt_topics
    else:
        found = (await async_get_integrations(hass, [domain]))[domain]
        topics = (found.mqtt or []) if isinstance(found, Integration) else []
    return [*as_grants((Kind.MQTT_SUBSCRIBE, str(each)) for each in topics)]
