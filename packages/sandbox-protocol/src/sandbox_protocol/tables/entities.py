"""The entity domains that cross.

The child computes an entity's state and attributes, as it would locally. On main
the entity is a subclass of the domain's own base class, and the domain's actions
and WebSocket commands use it like any other. So a row lists only what those touch:
the properties that they read, which are mirrored, and the methods that they call,
which are forwarded with the arguments that main has already converted.
"""

from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name
from types import ModuleType
from typing import Final

from ..codec import Codec


@dataclass(frozen=True, slots=True)
class EntityDomain:
    """How the entities of one domain cross. Names are the domain package's."""

    bases: tuple[str, ...]
    """The base classes, most specific first."""

    properties: tuple[str, ...] = ()
    """Mirrored with each state, besides `COMMON_PROPERTIES`."""

    methods: tuple[str, ...] = ()
    """Forwarded to the child."""

    defaults: tuple[str, ...] = ()
    """Members that main's base class serves, unless the integration replaced them."""

    records: tuple[str, ...] = ()
    """Classes in the properties, arguments and results. Others' are `module:Class`."""

    errors: tuple[str, ...] = ()
    """Those that the domain's commands tell apart, as `module:Class`."""

    readings: tuple[str, ...] = ()
    """Mirrored too: what a constructor sets, and what a plain method returns."""

    notifies: bool = False
    """Whether main's base class tells its subscribers of each write."""

    reads_options: bool = False
    """Whether main's base class needs the user's entity options."""

    zone_attributes: tuple[str, ...] = ()
    """What depends on zones, as the state then does. Only main knows the zones."""

    def allow_classes(self, codec: Codec, package: ModuleType) -> None:
        """Let the domain's enums, records and errors keep their class."""
        codec.values.allow_enums_in(package, getattr(package, "const", package))
        codec.values.allow(*self.record_classes(package))
        codec.errors.allow(*map(resolve_name, self.errors))

    def record_classes(self, package: ModuleType) -> list[type]:
        """Return the classes in `records` that the running release has."""
        return [
            resolve_name(name) if ":" in name else getattr(package, name)
            for name in self.records
            if ":" in name or hasattr(package, name)
        ]


# What did a member's job in an older release that is supported.
_FORMERLY: Final = {
    "async_handle_close_cover": "async_close_cover",
    "async_handle_open_cover": "async_open_cover",
    "async_handle_set_cover_position": "async_set_cover_position",
    "native_temperature_unit": "temperature_unit",
}


@cache
def members_in(base: type, names: tuple[str, ...]) -> tuple[str, ...]:
    """Return those of a row's members that a base class has, by its names for them."""
    known = (n if hasattr(base, n) else _FORMERLY.get(n, n) for n in names)
    return tuple(name for name in known if hasattr(base, name))


def _row(
    bases: str, properties: str = "", methods: str = "", **rest: object
) -> EntityDomain:
    names = (tuple(words.split()) for words in (bases, properties, methods))
    return EntityDomain(*names, **rest)  # type: ignore[arg-type]


COMMON_PROPERTIES: Final = ("available", "supported_features")

# Every entity has this one. `homeassistant.update_entity` calls it.
UPDATE_METHOD: Final = "async_update_ha_state"

# What these return is the answer. What any other method returns is of no use.
QUERY_METHODS: Final = frozenset(
    {
        "async_browse_media",
        "async_camera_image",
        "async_create_timer",
        "async_forecast_daily",
        "async_forecast_hourly",
        "async_forecast_twice_daily",
        "async_get_browse_image",
        "async_get_events",
        "async_get_media_image",
        "async_get_segments",
        "async_image",
        "async_internal_search_media",
        "async_release_notes",
        "stream_source",
    }
)

# These take `hass` as their first argument. Each side uses its own.
HASS_METHODS: Final = frozenset({"async_get_events"})

# Entities in the integration's own domain, such as `sun.sun`.
PLAIN: Final = EntityDomain(bases=())

_TOGGLE = "async_turn_on async_turn_off async_toggle"

ENTITY_DOMAINS: Final = {
    "air_quality": _row("AirQualityEntity"),
    "alarm_control_panel": _row(
        "AlarmControlPanelEntity",
        methods="""async_alarm_trigger async_handle_alarm_arm_away
            async_handle_alarm_arm_custom_bypass async_handle_alarm_arm_home
            async_handle_alarm_arm_night async_handle_alarm_arm_vacation
            async_handle_alarm_disarm""",
    ),
    "binary_sensor": _row("BinarySensorEntity"),
    "button": _row("ButtonEntity", methods="_async_press_action"),
    "calendar": _row(
        "CalendarEntity",
        "event",
        methods="""async_create_event async_delete_event async_get_events
            async_update_event""",
        records=("CalendarEvent",),
        notifies=True,
    ),
    "camera": _row(
        "Camera",
        "camera_entity_capabilities frame_interval is_on use_stream_for_stills",
        """async_camera_image async_disable_motion_detection
            async_enable_motion_detection async_on_webrtc_candidate async_turn_off
            async_turn_on stream_source""",
        defaults=(
            "async_create_stream",
            "async_handle_async_webrtc_offer",
            "async_on_webrtc_candidate",
            "handle_async_mjpeg_stream",
            "handle_async_still_stream",
        ),
        records=(
            "CameraEntityCapabilities",
            "DynamicStreamSettings",
            "WebRTCAnswer",
            "WebRTCCandidate",
            "WebRTCClientConfiguration",
            "WebRTCError",
            "webrtc_models:RTCConfiguration",
            "webrtc_models:RTCIceCandidate",
            "webrtc_models:RTCIceCandidateInit",
            "webrtc_models:RTCIceServer",
        ),
        readings=(
            "_async_get_webrtc_client_configuration",
            "access_tokens",
            "content_type",
            "stream_options",
        ),
    ),
    "climate": _row(
        "ClimateEntity",
        "max_humidity max_temp min_humidity min_temp native_temperature_unit precision",
        f"""{_TOGGLE} async_handle_set_fan_mode_service
            async_handle_set_hvac_mode_service async_handle_set_preset_mode_service
            async_handle_set_swing_horizontal_mode_service
            async_handle_set_swing_mode_service async_set_humidity
            async_set_temperature""",
    ),
    "cover": _row(
        "CoverEntity",
        methods="""async_close_cover_tilt async_handle_close_cover
            async_handle_open_cover async_handle_set_cover_position
            async_open_cover_tilt async_set_cover_tilt_position async_stop_cover
            async_stop_cover_tilt async_toggle async_toggle_tilt""",
    ),
    "date": _row("DateEntity", methods="async_set_value"),
    "datetime": _row("DateTimeEntity", methods="async_set_value"),
    "device_tracker": _row(
        "ScannerEntity BaseScannerEntity TrackerEntity BaseTrackerEntity",
        """in_zones is_connected latitude location_accuracy location_name longitude
            source_type""",
        defaults=("state",),
        reads_options=True,
        zone_attributes=("in_zones",),
    ),
    "event": _row("EventEntity"),
    "fan": _row(
        "FanEntity",
        methods="""async_decrease_speed async_handle_set_preset_mode_service
            async_handle_turn_on_service async_increase_speed async_oscillate
            async_set_direction async_set_percentage async_toggle async_turn_off""",
    ),
    "geo_location": _row("GeolocationEvent"),
    "humidifier": _row(
        "HumidifierEntity",
        "max_humidity min_humidity",
        f"{_TOGGLE} async_set_humidity async_set_mode",
    ),
    "image": _row(
        "ImageEntity", "content_type", "async_image", readings=("access_tokens",)
    ),
    "lawn_mower": _row(
        "LawnMowerEntity",
        methods="async_dock async_pause async_start_mowing async_stop",
    ),
    "light": _row(
        "LightEntity",
        """brightness is_on max_color_temp_kelvin min_color_temp_kelvin
            supported_color_modes""",
        _TOGGLE,
        # The default applies the user's light profiles, which are main's.
        defaults=("async_toggle",),
    ),
    "lock": _row(
        "LockEntity",
        methods="""async_handle_lock_service async_handle_open_service
            async_handle_unlock_service""",
    ),
    "media_player": _row(
        "MediaPlayerEntity",
        "access_token volume_level",
        f"""{_TOGGLE} async_browse_media async_clear_playlist async_get_browse_image
            async_get_media_image async_internal_search_media async_join_players
            async_media_next_track async_media_pause async_media_play
            async_media_play_pause async_media_previous_track async_media_seek
            async_media_stop async_mute_volume async_play_media
            async_select_sound_mode async_select_source async_set_repeat
            async_set_shuffle async_set_volume_level async_unjoin_player
            async_volume_down async_volume_up""",
        records=("BrowseMedia", "SearchMedia"),
        errors=(
            "homeassistant.components.media_player.errors:BrowseError",
            "homeassistant.components.media_player.errors:SearchError",
        ),
    ),
    "notify": _row("NotifyEntity", methods="_async_send_message"),
    "number": _row(
        "NumberEntity",
        """device_class max_value min_value native_max_value native_min_value
            native_unit_of_measurement unit_of_measurement""",
        "async_set_native_value async_set_value",
    ),
    "remote": _row(
        "RemoteEntity",
        methods=f"""{_TOGGLE} async_delete_command async_learn_command
            async_send_command""",
    ),
    "scene": _row("BaseScene", methods="_async_activate"),
    "select": _row(
        "SelectEntity",
        methods="""async_first async_handle_select_option async_last async_next
            async_previous""",
    ),
    "sensor": _row("SensorEntity"),
    "siren": _row("SirenEntity", "available_tones", _TOGGLE),
    "switch": _row("SwitchEntity", methods=_TOGGLE),
    "text": _row("TextEntity", "max min pattern", "async_set_value"),
    "time": _row("TimeEntity", methods="async_set_value"),
    "timer_list": _row(
        "TimerListEntity",
        "timers",
        """async_add_time async_cancel_timer async_create_timer async_finish_timer
            async_pause_timer async_remove_timer async_unpause_timer""",
        records=("TimerItem", "TimerListEvent"),
    ),
    "todo": _row(
        "TodoListEntity",
        "todo_items",
        """async_create_todo_item async_delete_todo_items async_move_todo_item
            async_update_todo_item""",
        records=("TodoItem",),
        notifies=True,
    ),
    "update": _row(
        "UpdateEntity",
        """auto_update has_update in_progress installed_version latest_version
            release_notes_messages""",
        """async_clear_skipped async_install_with_progress async_release_notes
            async_skip""",
        records=("UpdateReleaseNotesMessage",),
    ),
    "vacuum": _row(
        "StateVacuumEntity",
        methods="""async_clean_segments async_clean_spot async_get_segments
            async_locate async_pause async_return_to_base async_send_command
            async_set_fan_speed async_start async_stop""",
        records=("Segment",),
    ),
    "valve": _row(
        "ValveEntity",
        methods="""async_handle_close_valve async_handle_open_valve
            async_set_valve_position async_stop_valve async_toggle""",
    ),
    "water_heater": _row(
        "WaterHeaterEntity",
        "native_temperature_unit",
        """async_handle_set_operation_mode async_set_temperature
            async_turn_away_mode_off async_turn_away_mode_on async_turn_off
            async_turn_on""",
    ),
    "weather": _row(
        "WeatherEntity",
        """native_precipitation_unit native_pressure_unit native_temperature_unit
            native_wind_speed_unit precision""",
        "async_forecast_daily async_forecast_hourly async_forecast_twice_daily",
        reads_options=True,
    ),
}
