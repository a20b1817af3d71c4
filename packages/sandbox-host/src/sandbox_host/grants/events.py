"""Values that name event types."""

from .rule import Rule

RULE = Rule(check=str, covers=lambda hass, granted, wanted: wanted in granted)
