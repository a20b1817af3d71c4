"""Values that name actions."""

from .rule import Rule

RULE = Rule(check=str, covers=lambda hass, granted, wanted: wanted in granted)
