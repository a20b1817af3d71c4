"""Lets Home Assistant load an entry."""

from homeassistant.config_entries import ConfigFlow


class OracleFlow(ConfigFlow, domain="oracle"):
    pass
