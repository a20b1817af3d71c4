"""Notes each pairing and unpairing in the logbook, as they decide who is trusted."""

from homeassistant.const import EVENT_LOGBOOK_ENTRY
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_connect

from ...model.const import DOMAIN
from ...supervision.remote.machine import SIGNAL_MACHINE
from ...supervision.remote.machines import DATA_MACHINES
from ...util.phrases import Phrase
from .description import name_of


@callback
def async_setup(hass: HomeAssistant) -> None:
    """Follow the machines."""
    machines = hass.data[DATA_MACHINES]
    paired = {each.group: each.paired_at for each in machines}

    @callback
    def on_change(group: str) -> None:
        machine = machines.get(group)
        if (paired_at := machine.paired_at if machine else None) == paired.get(group):
            return
        paired[group] = paired_at
        message = (
            Phrase("logbook.paired", {"name": name_of(machine.hello)})
            if machine and paired_at
            else Phrase("logbook.unpaired")
        )
        name = Phrase("ui.place.named", {"group": group})
        entry = {"name": name.in_words(hass), "message": message.in_words(hass)}
        hass.bus.async_fire(EVENT_LOGBOOK_ENTRY, entry | {"domain": DOMAIN})

    async_dispatcher_connect(hass, SIGNAL_MACHINE, on_change)
