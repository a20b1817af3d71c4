"""Values that are MQTT topic filters."""

from .rule import Rule

RULE = Rule(check=str, covers=lambda hass, granted, wanted: wanted in granted)
