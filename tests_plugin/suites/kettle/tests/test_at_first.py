"""The first test to run, whose mocks must not outlast it."""

from contextlib import suppress
from unittest.mock import patch

from homeassistant.loader import IntegrationNotFound, async_get_integration


async def test_without_files(hass):
    with (
        patch("os.listdir", return_value=[]),
        suppress(IntegrationNotFound),
    ):
        await async_get_integration(hass, "kettle")
    assert "kettle" not in hass.config.components
