"""Platforms that an integration loads by itself."""

from unittest.mock import AsyncMock, MagicMock

from homeassistant.core import HomeAssistant
from homeassistant.helpers import discovery

from sandbox_client.features.configuration.platforms import PlatformRunner


async def test_a_discovered_legacy_tracker_is_a_gap(tmp_path):
    hass = HomeAssistant(str(tmp_path))
    runner = PlatformRunner.__new__(PlatformRunner)
    runner.hass, runner.channel = hass, MagicMock(call=AsyncMock())
    runner.context, runner.gaps = MagicMock(hosted={"moon"}), MagicMock()
    runner.register()

    for domain in ("sensor", "device_tracker"):
        hass.config.components.add(domain)
        await discovery.async_load_platform(hass, domain, "moon", {}, {})
    await hass.async_block_till_done()
    await hass.async_stop(force=True)

    runner.gaps.report.assert_called_once_with(
        "legacy platform", "device_tracker", "moon"
    )
