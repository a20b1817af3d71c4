"""Keeps sandboxed integrations from loading while they cannot run, and says so."""

from functools import cached_property
import logging
from pathlib import Path
import sys
from typing import TYPE_CHECKING, Any, Final

from homeassistant.core import callback
from homeassistant.helpers import issue_registry as ir
from homeassistant.helpers.start import async_at_start
from homeassistant.setup import async_setup_component

from ...model.const import DOMAIN, MAIN, PINS_FILE, PLACEMENTS_FILE
from ...model.file_names import installed_custom
from ...util.disk import read_data
from .places import read_groups, read_released

if TYPE_CHECKING:
    from homeassistant.core import HomeAssistant

_LOGGER = logging.getLogger(__name__)

ISSUE_ID: Final = "held_back"

_DATA = "sandbox.holding"
_MAX_CAUSE_CHARS = 300


def held_back_of(hass: HomeAssistant) -> HeldBack:
    """Return what a Home Assistant holds back."""
    holding: HeldBack = hass.data.get(_DATA) or hass.data.setdefault(
        _DATA, HeldBack(hass)
    )
    return holding


class HeldBack:
    """The integrations that are held back, and the one repair issue about them."""

    def __init__(self, hass: HomeAssistant) -> None:
        """Start with none."""
        self._hass = hass
        self._config_dir = Path(hass.config.config_dir)
        self.fault: str | None = None
        """Why no sandbox can start, if none can."""
        self.held: dict[str, str] = {}
        """Why each is held back."""

    @cached_property
    def _groups(self) -> dict[str, str]:
        return read_groups(self._config_dir)

    @cached_property
    def _released(self) -> set[str]:
        return read_released(self._config_dir)

    def fail(self, error: BaseException) -> None:
        """Note that no sandbox will start. Any thread may call this."""
        _LOGGER.error("No sandbox can start", exc_info=error)
        self.fault = self.fault or str(error) or type(error).__name__
        self._hass.loop.call_soon_threadsafe(async_at_start, self._hass, self._async_up)

    def belongs_in_sandbox(self, domain: str, *, is_built_in: bool) -> bool:
        """Decide from the files alone. This blocks."""
        if domain == DOMAIN or domain in self._released:
            return False
        if domain in self._groups:
            return self._groups[domain] != MAIN
        # Before the first use of Sandbox, all that is installed is main's.
        is_in_use = bool(self._groups) or (self._config_dir / PLACEMENTS_FILE).exists()
        return is_in_use and not is_built_in

    def withhold_released(self) -> None:
        """Hold back even what the user has released, since main lacks its data."""
        self._released.clear()

    def refuse_imports(self, *, of_built_in: bool) -> None:
        """Have Python itself refuse the code, whatever the loader does. This blocks."""
        custom = installed_custom(self._config_dir)
        placed = self._groups if of_built_in else {}
        modules: dict[str, Any] = sys.modules
        for domain in custom.union(placed).difference(self._hass.config.components):
            if self.belongs_in_sandbox(domain, is_built_in=domain not in custom):
                package = (
                    "custom_components"
                    if domain in custom
                    else "homeassistant.components"
                )
                if modules.setdefault(f"{package}.{domain}", None) is None:
                    self.hold(domain, str(self.fault))

    def hold(self, domain: str, cause: str) -> None:
        """Add an integration to the issue. Any thread may call this."""
        if self.held.get(domain) != cause:
            self.held = self.held | {domain: cause}
            self._hass.loop.call_soon_threadsafe(
                async_at_start, self._hass, self._async_show
            )

    @callback
    def async_drop(self, domain: str) -> None:
        """Take an integration that runs again out of the issue."""
        if domain in self.held:
            self.held = {each: why for each, why in self.held.items() if each != domain}
            self._async_show(self._hass)

    def releasable(self) -> list[str]:
        """Return those that main has the code of. This blocks."""
        from_git = read_data(self._config_dir / PINS_FILE).get("domains", {})
        custom = installed_custom(self._config_dir)
        return sorted(e for e in self.held if e in custom or e not in from_git)

    async def _async_up(self, hass: HomeAssistant) -> None:
        """Repairs asks only a loaded integration for the flow that fixes an issue."""
        self._async_show(hass)
        if not await async_setup_component(hass, DOMAIN, {}):
            hass.config.components.add(DOMAIN)

    @callback
    def _async_show(self, hass: HomeAssistant) -> None:
        causes = set(self.held.values()) or ({self.fault} if self.fault else set())
        if not causes:
            ir.async_delete_issue(hass, DOMAIN, ISSUE_ID)
            return
        ir.async_create_issue(
            hass,
            DOMAIN,
            ISSUE_ID,
            is_fixable=bool(self.held),
            severity=ir.IssueSeverity.CRITICAL
            if self.held
            else ir.IssueSeverity.WARNING,
            translation_key=ISSUE_ID if self.held else "out_of_order",
            translation_placeholders={
                "integrations": ", ".join(map(as_code, sorted(self.held))),
                "cause": ", ".join(map(as_code, sorted(causes))),
            },
        )


def as_code(text: str) -> str:
    """Return text as a code span of Markdown, in which no link or tag has an effect."""
    words = "".join(each if each.isprintable() else " " for each in text)
    return f"`{words[:_MAX_CAUSE_CHARS].replace('`', "'").strip() or ' '}`"
