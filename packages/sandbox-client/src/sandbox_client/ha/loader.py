"""Which components are set up, from where, and with which requirements.

Home Assistant sets up whatever is asked for, looks for custom code in its config
folder, and installs requirements beside itself. A child must do none of these.
"""

from collections.abc import Awaitable, Callable
from typing import Any

from homeassistant import loader, requirements, setup
from homeassistant.core import HomeAssistant
from homeassistant.helpers.typing import ConfigType
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.seams import intercept

type _Configure = Callable[[str, ConfigType], Awaitable[ConfigType | None]]

_CONFIGURE: HassKey[_Configure] = HassKey("sandbox_client.configure")


def open_setup(hass: HomeAssistant, configure: _Configure) -> None:
    """Ask `configure` for each component's YAML. With None it counts as set up."""
    hass.data[_CONFIGURE] = configure
    hass.data[loader.DATA_CUSTOM_COMPONENTS] = {}
    intercept(setup, "_async_setup_component", _async_setup_component)


async def _async_setup_component(
    original: Callable[..., Awaitable[bool]],
    hass: HomeAssistant,
    domain: str,
    config: ConfigType,
) -> bool:
    configure = hass.data.get(_CONFIGURE)
    chosen = await configure(domain, config) if configure else config
    return chosen is None or await original(hass, domain, chosen)


def add_custom_integration(
    hass: HomeAssistant, integration: loader.Integration
) -> None:
    """Make the loader find a custom integration that is outside the config folder."""
    custom: Any = hass.data[loader.DATA_CUSTOM_COMPONENTS]
    custom[integration.domain] = integration
    hass.data[loader.DATA_INTEGRATIONS][integration.domain] = integration


def open_requirements(
    hass: HomeAssistant, install: Callable[[str, list[str]], Awaitable[None]]
) -> None:
    """Hand every requirement not known to be present to `install`."""

    class Manager(requirements.RequirementsManager):
        async def _async_process_requirements(
            self, name: str, requirements: list[str]
        ) -> None:
            await install(name, requirements)
            self.is_installed_cache.update(requirements)

    hass.data[requirements.DATA_REQUIREMENTS_MANAGER] = Manager(hass)
