from homeassistant.components.vacuum import StateVacuumEntity, VacuumEntityFeature

from . import Part


async def async_setup_entry(hass, entry, add):
    add([Sweeper(entry, "sweeper")])


class Sweeper(Part, StateVacuumEntity):
    _attr_supported_features = (
        VacuumEntityFeature.CLEAN_AREA | VacuumEntityFeature.START
    )

    @property
    def available(self):
        return self.hub["connected"]

    async def async_start(self):
        self.async_create_segments_issue()

    async def async_clean_segments(self, segment_ids):
        self.tell("clean")
