"""Starts flows for the `mqtt` topics in sandboxed integrations' manifests.

Home Assistant would subscribe to all of them once, whatever is granted then or later.
"""

from functools import partial
import logging
from typing import TYPE_CHECKING

from homeassistant.config_entries import (
    SOURCE_MQTT,
    ConfigEntry,
    signal_discovered_config_entry_removed,
)
from homeassistant.core import HomeAssistant, callback
from homeassistant.generated.mqtt import MQTT as BUILT_IN_TOPICS
from homeassistant.helpers import discovery_flow
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.service_info.mqtt import MqttServiceInfo
from homeassistant.loader import async_get_custom_components, async_get_integrations

from sandbox_protocol.tables.grants import Kind

from ....access.grants.asks import DATA_ASKS
from ....access.grants.store import DATA_GRANTS, SIGNAL_GRANTS
from ....access.grants.topics import covers, granted_parts
from ....ha.components import mqtt as seam
from ....model.const import MAIN
from ....model.limits import MAX_MQTT_DISCOVERIES, MAX_MQTT_PAYLOAD_BYTES
from ....placement.placer import Placer
from ...hosted import DATA_HOSTED, HostedIntegration
from .connection import MQTT, follow_entry, loaded_entry
from .subscription import Subscription

if TYPE_CHECKING:
    from homeassistant.components.mqtt import ReceiveMessage


_LOGGER = logging.getLogger(__name__)


def is_ungranted(hosted: HostedIntegration, data: object) -> bool:
    """Return whether a flow's data is a message that it may not be shown."""
    return isinstance(data, MqttServiceInfo) and not covers(
        _granted(hosted), data.topic
    )


def _granted(hosted: HostedIntegration) -> frozenset[str]:
    return hosted.hass.data[DATA_GRANTS].values(hosted.neighbours, Kind.MQTT_SUBSCRIBE)


class Discovery:
    """Follows the grants and MQTT's entry. It needs no sandbox to be running."""

    def __init__(self, hass: HomeAssistant) -> None:
        """Start with no subscription."""
        self._hass = hass
        self._subscriptions: dict[tuple[str, str], Subscription] = {}
        self._seen: dict[str, dict[str, MqttServiceInfo]] = {}

    async def async_start(self, placer: Placer) -> None:
        """Have a stand-in for each integration with such topics, and subscribe."""
        hass = self._hass
        placed = placer.placed
        await async_get_custom_components(hass)
        await async_get_integrations(
            hass,
            [e for e in BUILT_IN_TOPICS if e in placed and placed[e].group != MAIN],
        )
        follow_entry(hass, self._update)
        async_dispatcher_connect(hass, SIGNAL_GRANTS, self._update)
        async_dispatcher_connect(
            hass, signal_discovered_config_entry_removed(MQTT), self._on_entry_removed
        )
        self._update()

    @callback
    def _update(self, *_: object) -> None:
        hass = self._hass
        entry = loaded_entry(hass)
        if entry is None or not (entry.data | entry.options).get("discovery", True):
            while self._subscriptions:
                self._subscriptions.popitem()[1].keep(())
            self._seen.clear()
            return
        for hosted in list(hass.data.get(DATA_HOSTED, {}).values()):
            if hosted.mqtt_topics:
                seam.stop_discovering(hass, hosted.domain, hosted.mqtt_topics)
                self._subscribe(hosted, entry.options.get("discovery_qos", 0))

    def _subscribe(self, hosted: HostedIntegration, qos: int) -> None:
        domain, granted = hosted.domain, _granted(hosted)
        seen = self._seen.get(domain, {})
        self._seen[domain] = {k: v for k, v in seen.items() if covers(granted, k)}
        for topic in hosted.mqtt_topics:
            deliver = partial(self._on_message, domain, topic)
            subscription = self._subscriptions.setdefault(
                (domain, topic), Subscription(self._hass, topic, qos, deliver)
            )
            parts = granted_parts(granted, topic)
            subscription.keep(parts)
            for part in parts:
                if part not in subscription.parts:
                    subscription.open(part)
            if parts != [topic]:
                self._hass.data[DATA_ASKS].async_add(domain, Kind.MQTT_SUBSCRIBE, topic)

    def _on_message(self, domain: str, wanted: str, message: ReceiveMessage) -> None:
        assert isinstance(message.payload, bytes)
        topic, seen = message.topic, self._seen[domain]
        try:
            payload = message.payload.decode()
        except UnicodeDecodeError:
            _LOGGER.warning("Can't decode payload on %s for %s", topic, domain)
            return
        last = seen.pop(topic, None)
        if len(message.payload) > MAX_MQTT_PAYLOAD_BYTES:
            _LOGGER.warning("The payload on %s is too large for %s", topic, domain)
            return
        info = MqttServiceInfo(
            topic, payload, message.qos, message.retain, wanted, message.timestamp
        )
        if payload:
            seen[topic] = info
            if len(seen) > MAX_MQTT_DISCOVERIES:
                del seen[next(iter(seen))]
        if last is None or last.payload != payload:
            self._start_flow(domain, info)

    @callback
    def _on_entry_removed(self, entry: ConfigEntry) -> None:
        seen = self._seen.get(entry.domain, {})
        for each in entry.discovery_keys[MQTT]:
            if isinstance(each.key, str) and each.key in seen:
                self._start_flow(entry.domain, seen[each.key])

    def _start_flow(self, domain: str, info: MqttServiceInfo) -> None:
        key = discovery_flow.DiscoveryKey(domain=MQTT, key=info.topic, version=1)
        discovery_flow.async_create_flow(
            self._hass, domain, {"source": SOURCE_MQTT}, info, discovery_key=key
        )
