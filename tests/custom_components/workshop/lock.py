from homeassistant.components.lock import LockEntity, LockEntityFeature
from homeassistant.helpers.group import GenericGroup

from . import Part


async def async_setup_entry(hass, entry, add):
    both = Door(entry, "both")
    both.group = GenericGroup(both, ["lock.door", "lock.shed"])
    add([Door(entry, "door"), both])


class Door(Part, LockEntity):
    @property
    def available(self):
        return self.hub["connected"]

    @property
    def supported_features(self):
        return LockEntityFeature(LockEntityFeature.OPEN if self.hub["opens"] else 0)

    async def async_lock(self):
        self.tell("lock")

    async def async_unlock(self):
        self.tell("unlock")

    async def async_open(self):
        self.tell("open")
