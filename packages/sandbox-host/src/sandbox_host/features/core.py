"""Gives the child main's core configuration and run state."""

from homeassistant.components import network
from homeassistant.const import (
    EVENT_CORE_CONFIG_UPDATE,
    EVENT_HOMEASSISTANT_START,
    EVENT_HOMEASSISTANT_STARTED,
)
from homeassistant.core import CoreState, Event
from homeassistant.helpers import instance_id
from homeassistant.util.unit_system import METRIC_SYSTEM

from sandbox_protocol.messages import core_pb2 as pb
from sandbox_protocol.tables.fields import CORE_CONFIG

from .base import Feature


class CoreLeader(Feature):
    """What the child's `hass.config` and `hass.state` follow."""

    def register(self) -> None:
        """Handle nothing: these only travel down."""

    async def async_start_message(self) -> pb.Start:
        """Return what the child needs to build its Home Assistant."""
        hass, folders = self.hass, self.bridge.supervisor.folders
        adapters = await network.async_get_adapters(hass)
        core_stores = {
            "core.uuid": {"uuid": await instance_id.async_get(hass)},
            "core.network": {
                "configured_adapters": [
                    each["name"] for each in adapters if each["enabled"]
                ]
            },
        }
        return pb.Start(
            config_dir=str(folders.private),
            requirements_dir=str(folders.requirements),
            skip_pip=hass.config.skip_pip,
            skip_pip_packages=hass.config.skip_pip_packages,
            config=self._config(),
            core_stores=self.values.encode(core_stores),
        )

    def start(self) -> None:
        """Catch the child up, and keep it so."""
        self.channel.push(self._config())
        self.listen(EVENT_CORE_CONFIG_UPDATE, self._on_config_update)
        if not self.bridge.supervisor.recovery.is_due:
            self._lead_run_state()

    def recovered(self) -> None:
        """Let the child start only now, since integrations wait for that as at boot."""
        self._lead_run_state()

    def _lead_run_state(self) -> None:
        self._send_run_state()
        self.listen(EVENT_HOMEASSISTANT_START, self._send_run_state)
        self.listen(EVENT_HOMEASSISTANT_STARTED, self._send_run_state)

    def _config(self) -> pb.CoreConfig:
        config = self.hass.config
        api = config.api
        values = {name: getattr(config, name) for name in CORE_CONFIG} | {
            "allowlist_external_dirs": config.allowlist_external_dirs,
            "time_zone": config.time_zone,
            "unit_system": "metric"
            if config.units is METRIC_SYSTEM
            else "us_customary",
            "api": api and (api.local_ip, api.host, api.port, api.use_ssl),
        }
        return pb.CoreConfig(values=self.values.encode(values))

    def _on_config_update(self, event: Event) -> None:
        message = self._config()
        message.event_data = self.values.encode(event.data, lenient=True)
        self.channel.push(message)

    def _send_run_state(self, _: Event | None = None) -> None:
        if self.hass.is_running:
            self.channel.push(pb.RunState(started=self.hass.state is CoreState.running))
