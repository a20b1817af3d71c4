"""A legacy notifier with targets."""

from homeassistant.components.notify import BaseNotificationService


def get_service(hass, config, discovery_info=None):
    return Courier(config["to"])


class Courier(BaseNotificationService):
    def __init__(self, names):
        self._names = names

    @property
    def targets(self):
        return {name: name.upper() for name in self._names}

    def send_message(self, message, **kwargs):
        self.hass.bus.fire("jotter_sent", {"message": message, **kwargs})
