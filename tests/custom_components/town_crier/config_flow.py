from homeassistant.config_entries import ConfigFlow


class TownCrierFlow(ConfigFlow, domain="town_crier"):
    pass
