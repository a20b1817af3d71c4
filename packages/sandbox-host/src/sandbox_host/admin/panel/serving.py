"""Serves the page's files, and puts it in the sidebar and behind Configure."""

from hashlib import sha256
from pathlib import Path

from homeassistant.components.http import StaticPathConfig
from homeassistant.core import HomeAssistant
from homeassistant.helpers.importlib import async_import_module

from ...model.const import DOMAIN

_FILES = Path(__file__).with_name("web")


async def async_serve(hass: HomeAssistant, _: str) -> None:
    """Add the panel to a frontend that is set up."""
    panel_custom = await async_import_module(
        hass, "homeassistant.components.panel_custom"
    )
    # Below Sandbox's own name, where no sandboxed integration may have a route.
    url = f"/api/{DOMAIN}/panel/{await hass.async_add_executor_job(_fingerprint)}"
    await hass.http.async_register_static_paths([StaticPathConfig(url, str(_FILES))])
    await panel_custom.async_register_panel(
        hass,
        frontend_url_path=DOMAIN,
        webcomponent_name="sandbox-panel",
        sidebar_title="Sandbox",
        sidebar_icon="mdi:shield-home",
        module_url=f"{url}/panel.js",
        require_admin=True,
        config_panel_domain=DOMAIN,
    )


def _fingerprint() -> str:
    """Return a name that changes with any file, since browsers keep them for long."""
    files = sorted(each for each in _FILES.rglob("*") if each.is_file())
    return sha256(b"".join(each.read_bytes() for each in files)).hexdigest()[:12]
