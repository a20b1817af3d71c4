"""The home's template, which starts before main has imported the rest of Sandbox.

The sandboxes are the last to be ready in a boot, and until then a core is idle. So
this module imports little, and goes by the stored placements alone.
"""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.singleton import singleton
from homeassistant.helpers.start import async_at_started

from sandbox_protocol.processes.template import Template

from ...model.const import MAIN
from ...placement.fallback.places import read_groups
from ...placement.fallback.start_stop import is_script
from ...util.bundle import BUNDLED

ROOTS = tuple(BUNDLED.values())
"""Where main's processes find the client and the protocol, if not installed."""

_HAS_LOOKED = "sandbox.head_start"


class HomeTemplate(Template):
    """A template that learns later how to tell what the sandboxes import."""

    def __init__(self) -> None:
        """Start with no process."""
        super().__init__(self._async_components, ROOTS)
        self._find: Callable[[], Iterable[str]]
        self._can_find = asyncio.Event()

    def find_components_with(self, find: Callable[[], Iterable[str]]) -> None:
        """Take what names the heavy components. It may block."""
        self._find = find
        self._can_find.set()

    async def _async_components(self) -> Iterable[str]:
        await self._can_find.wait()
        return await asyncio.to_thread(self._find)


@callback
@singleton("sandbox.template")
def async_template(_: HomeAssistant) -> HomeTemplate:
    """Return the home's template. That does not start it."""
    return HomeTemplate()


def give_head_start(hass: HomeAssistant) -> None:
    """Start the template if anything is placed in a sandbox. The first call blocks."""
    if _HAS_LOOKED not in hass.data and not is_script():
        hass.data[_HAS_LOOKED] = True
        if {*read_groups(Path(hass.config.config_dir)).values()} - {MAIN}:
            hass.loop.call_soon_threadsafe(async_keep_through_boot, hass)


@callback
def async_keep_through_boot(hass: HomeAssistant) -> None:
    """Start the template, and keep it until Home Assistant has started."""
    template, booting = async_template(hass), ExitStack()
    booting.enter_context(template.in_use())
    template.start()
    async_at_started(hass, callback(lambda _: booting.close()))
