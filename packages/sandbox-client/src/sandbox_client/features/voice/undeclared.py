"""Sets up a component that an integration imports, and names in no manifest.

Almost every home has speech and Assist, so integrations count on their helpers.
"""

from traceback import walk_stack

from homeassistant.setup import async_setup_component

from ...ha.components.loaded import is_on_main
from ...ha.imports.watching import when_imported
from ..base import FeatureContext
from ..reporting.gaps import component_of_module


def set_up_when_imported(context: FeatureContext, domain: str) -> None:
    """Do so if main has it, and not for a component that only imports it in turn."""
    hass = context.hass

    def on_imported(_: object) -> None:
        modules = (each.f_globals.get("__name__", "") for each, _ in walk_stack(None))
        importers = filter(None, map(component_of_module, modules))
        if next(importers, None) in context.hosted and is_on_main(hass, domain):
            hass.create_task(async_setup_component(hass, domain, {}))

    if context.owns_process:
        when_imported(f"homeassistant.components.{domain}", on_imported)
