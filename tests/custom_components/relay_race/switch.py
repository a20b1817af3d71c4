from homeassistant.components.switch import SwitchEntity

from . import set_ups

async_setup_platform, async_setup_entry = set_ups(SwitchEntity)
