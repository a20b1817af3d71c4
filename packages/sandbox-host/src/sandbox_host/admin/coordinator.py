"""Keeps a device for each group, and measures the groups for their sensors."""

from collections.abc import Callable, Iterable
from datetime import timedelta
import logging

from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import device_registry as dr
from homeassistant.helpers.debounce import Debouncer
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.entity import Entity
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback
from homeassistant.helpers.update_coordinator import DataUpdateCoordinator

from ..loading.stand_in import DATA_STAND_INS
from ..model.const import DOMAIN
from ..model.group_state import SIGNAL_GROUP, GroupState
from ..model.limits import MEASURE_SECONDS, SETTLE_SECONDS
from ..supervision.supervisor import Supervisor
from .issues.leaving import DATA_UNINSTALLER
from .usage_history import DATA_HISTORY, Reading

_LOGGER = logging.getLogger(__name__)

type SandboxConfigEntry = ConfigEntry[SandboxCoordinator]


class SandboxCoordinator(DataUpdateCoordinator[dict[str, Reading]]):
    """Its data has the groups that were running when it last looked."""

    config_entry: SandboxConfigEntry

    def __init__(self, hass: HomeAssistant, entry: SandboxConfigEntry) -> None:
        """Start with no group known."""
        super().__init__(
            hass,
            _LOGGER,
            config_entry=entry,
            name=DOMAIN,
            update_interval=timedelta(seconds=MEASURE_SECONDS),
            request_refresh_debouncer=Debouncer(
                hass, _LOGGER, cooldown=SETTLE_SECONDS, immediate=False
            ),
        )
        self.manager = hass.data[DATA_STAND_INS].manager
        self.data = {}
        self._shown: dict[str, Supervisor] = {}
        self._platforms: list[Callable[[Supervisor], None]] = []

    async def _async_setup(self) -> None:
        hass, entry = self.hass, self.config_entry
        hass.data[DATA_UNINSTALLER].async_entry_added()
        entry.async_on_unload(
            async_dispatcher_connect(hass, SIGNAL_GROUP, self._on_group)
        )
        registry = dr.async_get(hass)
        devices = dr.async_entries_for_config_entry(registry, entry.entry_id)
        earlier = {group for each in devices for _, group in each.identifiers}
        for group in {*earlier, *self.manager.async_groups()}:
            self._show(self.manager.async_supervisor(group))

    @callback
    def async_add_for_each_group(
        self,
        add: AddConfigEntryEntitiesCallback,
        make: Callable[[Supervisor], Iterable[Entity]],
    ) -> None:
        """Give each group a platform's entities, now and as groups appear."""
        self._platforms.append(lambda supervisor: add(make(supervisor)))
        add(each for supervisor in self._shown.values() for each in make(supervisor))

    @callback
    def _on_group(self, group: str) -> None:
        self._show(supervisor := self.manager.async_supervisor(group))
        self.async_update_listeners()
        if supervisor.state is GroupState.RUNNING:
            self.config_entry.async_create_task(self.hass, self.async_request_refresh())

    def _show(self, supervisor: Supervisor) -> None:
        """Name a group's integrations on its device, or remove that if it has none."""
        group, registry = supervisor.group, dr.async_get(self.hass)
        entry_id, identifiers = self.config_entry.entry_id, {(DOMAIN, group)}
        # An uninstalled integration keeps its place, for its data's sake.
        members = supervisor.members & self.hass.data[DATA_STAND_INS].placer.domains
        is_remote = group in self.manager.settings.remote
        if members or is_remote or supervisor.own.external:
            registry.async_get_or_create(
                config_entry_id=entry_id,
                identifiers=identifiers,
                model=", ".join(sorted(members)) or None,
                translation_key="group",
                translation_placeholders={"group": group},
            )
            if group not in self._shown:
                self._shown[group] = supervisor
                for add in self._platforms:
                    add(supervisor)
        else:
            self._shown.pop(group, None)
            for device in dr.async_entries_for_config_entry(registry, entry_id):
                if device.identifiers == identifiers:
                    registry.async_remove_device(device.id)

    async def _async_update_data(self) -> dict[str, Reading]:
        measured = await self.hass.data[DATA_HISTORY].async_measure()
        readings = {
            group: measured[group].since(self.data.get(group))
            for group in measured.keys() & self._shown.keys()
        }
        # A load takes two readings, and a new process should not wait long for one.
        is_new = any(each.load is None for each in readings.values())
        self.update_interval = timedelta(
            seconds=SETTLE_SECONDS if is_new else MEASURE_SECONDS
        )
        return readings

    def reading_of(self, supervisor: Supervisor) -> Reading | None:
        """Return the last reading, if it is of the process that runs now."""
        reading = self.data.get(supervisor.group)
        return reading if reading and reading.process is supervisor.started else None
