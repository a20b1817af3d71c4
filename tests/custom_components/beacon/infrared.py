from homeassistant.components import infrared

from . import DOMAIN, SENT


async def async_setup_platform(hass, config, add, discovery_info):
    receiver = Receiver()
    add([Emitter(receiver), receiver])


class Receiver(infrared.InfraredReceiverEntity):
    _attr_name = _attr_unique_id = f"{DOMAIN} in"


class Emitter(infrared.InfraredEmitterEntity):
    _attr_name = _attr_unique_id = f"{DOMAIN} out"

    def __init__(self, receiver):
        self._receiver = receiver

    async def async_send_command(self, command):
        assert isinstance(command, infrared.InfraredCommand)
        self.hass.bus.async_fire(SENT, {"repeat_count": command.repeat_count})
        self._receiver._handle_received_signal(
            infrared.InfraredReceivedSignal(
                command.get_raw_timings(), command.modulation
            )
        )
