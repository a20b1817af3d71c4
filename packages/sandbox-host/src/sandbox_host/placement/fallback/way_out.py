"""The fix for what is held back: run it on main, with its data, after a restart."""

from contextlib import suppress
import json
from pathlib import Path
from typing import Any

from homeassistant.components.repairs import RepairsFlow

from ...model.file_names import BUILT_IN_FOLDER
from ...util.disk import DAMAGE, locked
from .holding import as_code, held_back_of
from .places import read_released, save_released

_FIELD = "integrations"


class WayOutFlow(RepairsFlow):
    """Asks which integrations the user trusts that far."""

    async def async_step_init(self, user_input: dict[str, Any] | None = None) -> Any:
        """Go on to the only question."""
        return await self.async_step_confirm()

    async def async_step_confirm(self, user_input: dict[str, Any] | None = None) -> Any:
        """Ask, store the answer, and restart."""
        holding, run = held_back_of(self.hass), self.hass.async_add_executor_job
        if not (offered := await run(holding.releasable)):
            return self.async_abort(reason="no_code")
        if user_input is None or not (chosen := user_input.get(_FIELD, offered)):
            causes = sorted(set(holding.held.values()))
            return self.async_show_form(
                step_id="confirm",
                data_schema=_checkboxes(offered),
                errors=None if user_input is None else {"base": "none_chosen"},
                description_placeholders={
                    "integrations": ", ".join(map(as_code, offered)),
                    "cause": ", ".join(map(as_code, causes)),
                },
            )
        try:
            await run(_release, Path(self.hass.config.config_dir), chosen, offered)
        except OSError as err:
            return self._abort("cannot_save", err)
        try:
            await self.hass.services.async_call(
                "homeassistant", "restart", blocking=True
            )
        except Exception as err:  # noqa: BLE001
            return self._abort("cannot_restart", err)
        return self.async_create_entry(data={})

    def _abort(self, reason: str, error: Exception) -> Any:
        placeholders = {"cause": as_code(str(error))}
        return self.async_abort(reason=reason, description_placeholders=placeholders)


def _checkboxes(domains: list[str]) -> Any:
    """Return the form's schema. A release that lacks these names gets only Submit."""
    with suppress(AttributeError, ImportError):
        from homeassistant.helpers import config_validation as cv  # noqa: PLC0415
        import voluptuous as vol  # type: ignore[import-not-found, unused-ignore]  # noqa: PLC0415

        boxes = cv.multi_select({each: each for each in domains})
        return vol.Schema({vol.Required(_FIELD, default=domains): boxes})
    return None


def _release(config_dir: Path, chosen: list[str], offered: list[str]) -> None:
    """Store the choice, with all that those integrations cannot run without."""
    released = list(chosen)
    for domain in released:
        needed = _dependencies(config_dir, domain)
        released += [e for e in offered if e in needed and e not in released]
    with locked(config_dir):
        save_released(config_dir, read_released(config_dir).union(released))


def _dependencies(config_dir: Path, domain: str) -> list[Any]:
    for folder in (config_dir / "custom_components", BUILT_IN_FOLDER):
        with suppress(OSError, *DAMAGE):
            manifest = json.loads((folder / domain / "manifest.json").read_bytes())
            return list(manifest.get("dependencies", ()))
    return []
