from homeassistant.components.sensor import SensorEntity

from . import set_ups

async_setup_platform, async_setup_entry = set_ups(SensorEntity)
