"""An entity whose state was computed somewhere else.

An entity's one way to the state machine computes the state from its properties,
and its base classes keep restore state and registry options as it is added. The
real entity in the child has done all of that already, and has written its row.
"""

from collections.abc import Callable
import time
from typing import Any

from homeassistant.const import MAX_LENGTH_STATE_STATE
from homeassistant.core import Context, Event, callback, validate_state
from homeassistant.core_config import DATA_CUSTOMIZE
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.entity import CalculatedState, Entity, StateInfo
from homeassistant.helpers.entity_platform import EntityPlatform

_OPTION_HOOKS = (
    "async_internal_added_to_hass",
    "async_internal_entity_id_changed",
    "async_internal_will_remove_from_hass",
    "async_registry_entry_updated",
)


class PublishingEntity(Entity):
    """The last base class of an entity that publishes a given state."""

    follows_options = True

    @callback
    def async_publish(self) -> None:
        """Take the place of computing and writing the state."""
        raise NotImplementedError

    @callback
    def _async_write_ha_state(self) -> None:
        if self.platform and self.platform.entities.get(self.entity_id) is self:
            self.async_publish()

    @callback
    def _async_registry_updated(self, event: Event[Any]) -> None:
        """Take a row's new options without a task, if nothing here depends on them."""
        if (
            not self.follows_options
            and event.data.get("changes", {}).keys() == {"options"}
            and (row := er.async_get(self.hass).async_get(self.entity_id))
        ):
            self.registry_entry = row
        else:
            super()._async_registry_updated(event)

    @callback
    def async_write_in_loop(self) -> None:
        """Like `async_write_ha_state`, less its checks of the caller."""
        self._async_write_ha_state()

    @callback
    def async_set_state(
        self,
        state: str,
        attributes: dict[str, Any],
        force_update: bool,
        context: Context | None,
        info: StateInfo,
    ) -> None:
        """Write a state, with the user's `customize:` on top."""
        customize = self.hass.data.get(DATA_CUSTOMIZE)
        if customize is not None and (custom := customize.get(self.entity_id)):
            attributes = attributes | custom
        if len(state) > MAX_LENGTH_STATE_STATE:
            validate_state(state)
        self.hass.states.async_set_internal(
            self.entity_id, state, attributes, force_update, context, info, time.time()
        )

    @callback
    def async_calculate(self) -> CalculatedState:
        """Return what the domain's base class makes of the properties."""
        return self._async_calculate_state()

    def suggest_object_id(self, object_id: str | None) -> None:
        """Ask for an entity id, as an integration does by setting one."""
        self.internal_integration_suggested_object_id = object_id


class PublishingPlatform(EntityPlatform):
    """Takes an entity's row as it is. Until 2026.10, the row is written again."""

    async def async_add_at_once(self, entity: Entity, subentry_id: str | None) -> None:
        """Add an entity that is never polled, without a time limit of main's own."""
        try:
            await self._async_add_entity(
                entity, False, er.async_get(self.hass), subentry_id
            )
        except Exception:
            self.logger.exception(
                "Error adding entity %s for domain %s with platform %s",
                entity.entity_id,
                self.domain,
                self.platform_name,
            )

    async def _async_add_entity_impl(
        self, entity: Entity, *args: Any, **kwargs: Any
    ) -> bool | None:
        if (row := entity.registry_entry) and row.disabled_by is None:
            exists, restored = self._entity_id_already_exists(row.entity_id)
            if not exists:
                entity.entity_id = row.entity_id
                return restored
        return await super()._async_add_entity_impl(entity, *args, **kwargs)


def plain_hooks(*, keep_options: bool, keep_notifying: bool) -> dict[str, Any]:
    """Return the members that undo a domain's own additions to `Entity`."""
    names = ["async_prepare_to_add_to_hass", "async_entity_id_changed"]
    if not keep_options:
        names += _OPTION_HOOKS
    if not keep_notifying:
        names.append("_async_write_ha_state")
    # Some of these came with 2026.10 and 2026.12.
    return {"follows_options": keep_options or keep_notifying} | {
        name: getattr(PublishingEntity, name) for name in names if hasattr(Entity, name)
    }


class SubscribableWeather:
    """Comes before `WeatherEntity`, whose subscription hooks are not public."""

    _forecast_listeners: dict[str, list[Callable[[Any], None]]]

    def async_watch(self, forecast_type: str, watch: bool) -> None:
        """Act on the first subscriber coming, or the last one leaving."""
        raise NotImplementedError

    def async_deliver(self, forecast_type: str, forecast: Any) -> None:
        """Give a converted forecast to its subscribers."""
        for listener in self._forecast_listeners[forecast_type]:
            listener(forecast)

    def _async_subscription_started(self, forecast_type: str) -> None:
        self.async_watch(forecast_type, True)

    def _async_subscription_ended(self, forecast_type: str) -> None:
        self.async_watch(forecast_type, False)


class SubscribableTimers:
    """Comes before `TimerListEntity`, whose list of subscribers is not public."""

    def __init__(self) -> None:
        self._update_listeners: list[Callable[[Any], None]] = []

    def async_deliver(self, event: Any) -> None:
        """Give a timer's change to the subscribers."""
        for listener in list(self._update_listeners):
            listener(event)
