"""Gives the child main's core configuration and run state."""

from collections.abc import Callable
import sys
from typing import Any

from homeassistant.components import network
from homeassistant.const import (
    EVENT_COMPONENT_LOADED,
    EVENT_CORE_CONFIG_UPDATE,
    EVENT_HOMEASSISTANT_START,
    EVENT_HOMEASSISTANT_STARTED,
)
from homeassistant.core import CoreState, Event, HomeAssistant
from homeassistant.helpers import instance_id
from homeassistant.loader import PACKAGE_BUILTIN, async_get_loaded_integration
from homeassistant.util.unit_system import METRIC_SYSTEM

from sandbox_protocol.messages.lifecycle import core_pb2 as pb
from sandbox_protocol.tables.fields import CORE_CONFIG

from ..base import Feature


def loaded_component(hass: HomeAssistant, domain: str) -> Any:
    """Return a built-in component that main runs, without ever importing one.

    If main does not run it, this raises the KeyError that its functions would.
    """
    if domain not in hass.config.components:
        raise KeyError(domain)
    return sys.modules[f"{PACKAGE_BUILTIN}.{domain}"]


def when_loaded(feature: Feature, domain: str, action: Callable[[Any], None]) -> None:
    """Call `action` with a component once main runs it, if the process lasts."""

    def act() -> None:
        # A custom integration of that name may have taken its place.
        if async_get_loaded_integration(feature.hass, domain).is_built_in:
            action(loaded_component(feature.hass, domain))

    def on_loaded(event: Event) -> None:
        if event.data["component"] == domain:
            act()

    if domain in feature.hass.config.components:
        act()
    else:
        feature.listen(EVENT_COMPONENT_LOADED, on_loaded)


class CoreConfigSender(Feature):
    """What the child's `hass.config` and `hass.state` follow."""

    def register(self) -> None:
        """Handle nothing: these only travel down."""

    async def async_start_message(self) -> pb.Start:
        """Return what the child needs to build its Home Assistant."""
        hass, group, folders = self.hass, self.group, self.group.folders
        # With none named, a child finds those of its own machine.
        adapters = [] if group.elsewhere else await network.async_get_adapters(hass)
        core_stores = {
            "core.uuid": {"uuid": await instance_id.async_get(hass)},
            "core.network": {
                "configured_adapters": [
                    each["name"] for each in adapters if each["enabled"]
                ]
            },
        }
        own = self.group.settings
        return pb.Start(
            granted_paths={
                each: str(folders.config / each)
                for each in (*own.read_paths, *own.write_paths)
                if not (each.startswith("/") or group.elsewhere)
            },
            config_dir=str(group.there(folders.private)),
            mains_config_dir=str(folders.config),
            requirements_dir=str(group.there(folders.requirements)),
            skip_pip=hass.config.skip_pip,
            skip_pip_packages=hass.config.skip_pip_packages,
            config=self._config(),
            core_stores=self.values.encode(core_stores),
            is_external=own.external,
            is_elsewhere=bool(group.elsewhere),
        )

    def start(self) -> None:
        """Catch the child up, and keep it so."""
        self.peer.push(self._config())
        self.listen(EVENT_CORE_CONFIG_UPDATE, self._on_config_update)
        if not self.group.backlog.is_due:
            self._lead_run_state()

    def recovered(self) -> None:
        """Let the child start only now, since integrations wait for that as at boot."""
        self._lead_run_state()

    def _lead_run_state(self) -> None:
        self._send_run_state()
        if self.hass.state is not CoreState.running:
            self.listen(EVENT_HOMEASSISTANT_START, self._send_run_state)
            self.listen(EVENT_HOMEASSISTANT_STARTED, self._send_run_state)

    def _config(self) -> pb.CoreConfig:
        config = self.hass.config
        api = config.api
        values = {name: getattr(config, name) for name in CORE_CONFIG} | {
            "allowlist_external_dirs": config.allowlist_external_dirs,
            "time_zone": config.time_zone,
            "has_supervisor": "hassio" in config.components,
            "unit_system": "metric"
            if config.units is METRIC_SYSTEM
            else "us_customary",
            "api": api
            and (self.group.network.local_ip(api), api.host, api.port, api.use_ssl),
        }
        return pb.CoreConfig(values=self.values.encode(values))

    def _on_config_update(self, event: Event) -> None:
        message = self._config()
        message.event_data = self.values.encode(event.data, lenient=True)
        self.peer.push(message)

    def _send_run_state(self, _: Event | None = None) -> None:
        if self.hass.is_running:
            self.peer.push(pb.RunState(started=self.hass.state is CoreState.running))
