from homeassistant.components import radio_frequency as radio
from homeassistant.exceptions import HomeAssistantError

from . import DOMAIN, SENT

BANDS = [(433_000_000, 435_000_000)]


async def async_setup_platform(hass, config, add, discovery_info):
    receiver = Receiver()
    add([Transmitter(receiver), receiver])


class Receiver(radio.RadioFrequencyReceiverEntity):
    _attr_name = _attr_unique_id = f"{DOMAIN} in"
    supported_frequency_ranges = BANDS


class Transmitter(radio.RadioFrequencyTransmitterEntity):
    _attr_name = _attr_unique_id = f"{DOMAIN} out"
    supported_frequency_ranges = BANDS

    def __init__(self, receiver):
        self._receiver = receiver

    async def async_send_command(self, command):
        if not (timings := command.get_raw_timings()):
            raise HomeAssistantError("Nothing to send")
        names = ("repeat_count", "symbol_rate", "output_power")
        self.hass.bus.async_fire(SENT, {e: getattr(command, e) for e in names})
        self._receiver._handle_received_signal(
            radio.RadioFrequencyReceivedSignal(timings, command.frequency)
        )
