from homeassistant.config_entries import ConfigFlow


class ProcessionFlow(ConfigFlow, domain="procession"):
    pass
