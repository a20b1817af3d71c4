"""Values that name files in the config folder."""

from .rule import Rule

RULE = Rule(check=str, covers=lambda hass, granted, wanted: wanted in granted)
