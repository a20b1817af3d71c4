"""Says why sandboxed integrations are off in safe mode and in recovery mode.

Home Assistant loads no custom integration then, and so none of Sandbox's translations.
A repair issue would have no text, so this is a notification.
"""

from contextlib import suppress
import json
from pathlib import Path
from typing import TYPE_CHECKING

from homeassistant.helpers.start import async_at_start

from ...model.const import DOMAIN, MAIN
from ...model.file_names import installed_custom
from ...util.disk import DAMAGE
from .holding import as_code
from .places import read_groups, read_released

if TYPE_CHECKING:
    from homeassistant.core import HomeAssistant

_NOTIFICATION = f"{DOMAIN}_safe_mode"
_TRANSLATIONS = Path(__file__).parents[2] / "translations"


def explain_at_start(hass: HomeAssistant) -> None:
    """Notify once, if any sandboxed integration is in use. Any thread may call this."""
    if _NOTIFICATION not in hass.data:
        hass.data[_NOTIFICATION] = True
        hass.loop.call_soon_threadsafe(async_at_start, hass, _async_explain)


async def _async_explain(hass: HomeAssistant) -> None:
    from homeassistant.components import persistent_notification  # noqa: PLC0415

    run, config_dir = hass.async_add_executor_job, Path(hass.config.config_dir)
    if domains := await run(_off, config_dir, hass.config_entries.async_domains()):
        mode = "recovery_mode" if hass.config.recovery_mode else "safe_mode"
        listed = ", ".join(map(as_code, domains))
        title, message = await run(_words, hass.config.language, mode, listed)
        persistent_notification.async_create(hass, message, title, _NOTIFICATION)


def _off(config_dir: Path, with_entries: list[str]) -> list[str]:
    in_use = installed_custom(config_dir).union(with_entries)
    in_use -= read_released(config_dir)
    groups = read_groups(config_dir)
    return sorted(each for each in in_use if groups.get(each, MAIN) != MAIN)


def _words(language: str, mode: str, integrations: str) -> tuple[str, str]:
    def read(language: str) -> tuple[str, str]:
        texts = json.loads((_TRANSLATIONS / f"{language}.json").read_bytes())
        own = texts["config_panel"][mode]
        return own["title"], own["message"].format(integrations=integrations)

    with suppress(OSError, *DAMAGE):
        return read(language.partition("-")[0])
    return read("en")
