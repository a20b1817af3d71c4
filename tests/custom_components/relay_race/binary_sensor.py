from homeassistant.components.binary_sensor import BinarySensorEntity

from . import set_ups

async_setup_platform, async_setup_entry = set_ups(BinarySensorEntity)
