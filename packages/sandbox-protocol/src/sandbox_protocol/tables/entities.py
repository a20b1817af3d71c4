"""The entity domains that cross.

The child computes an entity's state and runs the domain's actions on it, as it would
locally. On main the entity is a subclass of the domain's own base class, which the
domain's WebSocket commands, views and intents use like any other. So a row lists only
what those touch: the properties that they read, which are mirrored, and the methods
that they call, which are forwarded.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from inspect import getattr_static, iscoroutinefunction
from pkgutil import resolve_name
from types import ModuleType
from typing import Final

from ..wire.codec import Codec


@dataclass(frozen=True, slots=True, eq=False)
class EntityDomain:
    """How the entities of one domain cross. Names are the domain package's."""

    bases: tuple[str, ...]
    """The base classes, most specific first."""

    properties: tuple[str, ...] = ()
    """Mirrored with each state, besides `COMMON_PROPERTIES`."""

    methods: tuple[str, ...] = ()
    """Forwarded to the child. If none is listed, all that the domain adds are."""

    main_actions: tuple[str, ...] = ()
    """Those whose handler needs main's files, streams or all entities at once."""

    passes_target: bool = False
    """Whether a handler gives the entity the call's target, among its arguments."""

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

    def forwarded(self, base: type, common: type) -> set[str]:
        """Return the methods to forward. `common` is the base of every entity."""
        if self.methods:
            return set(members_in(base, self.methods))
        added = {n: getattr_static(base, n) for n in set(dir(base)) - set(dir(common))}
        return {
            name
            for name, member in added.items()
            if name[0] != "_"
            and iscoroutinefunction(member)
            and ".components." in member.__module__
        }

    def record_classes(self, package: ModuleType) -> list[type]:
        """Return the classes in `records` that the running release has."""
        return [
            resolve_name(name) if ":" in name else getattr(package, name)
            for name in self.records
            if ":" in name or hasattr(package, name)
        ]


# What did a member's job in an older release that is supported.
_FORMERLY: Final = {"native_temperature_unit": "temperature_unit"}


@cache
def members_in(base: type, names: tuple[str, ...]) -> tuple[str, ...]:
    """Return those of a row's members that a base class has, by its names for them."""
    known = (n if hasattr(base, n) else _FORMERLY.get(n, n) for n in names)
    return tuple(name for name in known if hasattr(base, name))


def has_features(supported: int | None, required: Iterable[int] | None) -> bool:
    """Return whether an entity has one of the sets of features that an action needs."""
    return required is None or (
        supported is not None and any(supported & each == each for each in required)
    )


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
        "async_get_last_event_data",
        "async_get_media_image",
        "async_get_segments",
        "async_image",
        "async_internal_search_media",
        "async_release_notes",
        "async_search_media",
        "stream_source",
    }
)

# These take `hass` as their first argument. Each side uses its own.
HASS_METHODS: Final = frozenset({"async_get_events"})

# Entities in the integration's own domain, such as `sun.sun`.
PLAIN: Final = EntityDomain(bases=())

# Where `light` keeps the user's profiles, in `hass.data`.
LIGHT_PROFILES: Final = "light_profiles"

# The dispatcher signal with which a router's tracker tells DHCP discovery of a client.
CLIENT_SEEN: Final = "device_tracker_connected_device_registered"

# A base class raises a repair issue of its domain with this id, and then its row's.
ROW_ISSUES: Final = {"vacuum": "segments_changed_"}

ENTITY_DOMAINS: Final = {
    # A task opens a turn, so no method of the domain's own is simply forwarded.
    "ai_task": _row("AITaskEntity", methods=UPDATE_METHOD),
    "air_quality": _row("AirQualityEntity"),
    "alarm_control_panel": _row("AlarmControlPanelEntity"),
    "assist_satellite": _row(
        "AssistSatelliteEntity",
        methods="async_announce async_set_configuration async_start_conversation",
        main_actions=("announce", "start_conversation"),
        defaults=(
            "async_intercept_wake_word",
            "async_internal_announce",
            "async_internal_ask_question",
            "async_internal_start_conversation",
        ),
        records=(
            "AssistSatelliteAnnouncement",
            "AssistSatelliteConfiguration",
            "AssistSatelliteWakeWord",
        ),
    ),
    "binary_sensor": _row("BinarySensorEntity"),
    "button": _row("ButtonEntity"),
    "calendar": _row(
        "CalendarEntity",
        "event",
        methods="""async_create_event async_delete_event async_get_events
            async_update_event""",
        passes_target=True,
        records=("CalendarEvent",),
        notifies=True,
    ),
    "camera": _row(
        "Camera",
        "camera_entity_capabilities frame_interval is_on use_stream_for_stills",
        """async_camera_image async_disable_motion_detection
            async_enable_motion_detection async_on_webrtc_candidate async_turn_off
            async_turn_on stream_source""",
        main_actions=("play_stream", "record", "snapshot"),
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
    "climate": _row("ClimateEntity", passes_target=True),
    "conversation": _row(
        "ConversationEntity",
        "supported_languages supports_streaming",
        "async_prepare",
        defaults=("async_process",),
    ),
    "cover": _row("CoverEntity"),
    "date": _row("DateEntity"),
    "datetime": _row("DateTimeEntity"),
    "device_tracker": _row(
        "ScannerEntity BaseScannerEntity TrackerEntity BaseTrackerEntity",
        """in_zones is_connected latitude location_accuracy location_name longitude
            source_type""",
        defaults=("state",),
        reads_options=True,
        zone_attributes=("in_zones",),
    ),
    "event": _row("EventEntity"),
    "fan": _row("FanEntity"),
    "geo_location": _row("GeolocationEvent"),
    "humidifier": _row("HumidifierEntity"),
    "image": _row(
        "ImageEntity",
        "content_type",
        "async_image",
        main_actions=("snapshot",),
        readings=("access_tokens",),
    ),
    "infrared": _row("InfraredReceiverEntity InfraredEmitterEntity"),
    "lawn_mower": _row("LawnMowerEntity"),
    "light": _row("LightEntity"),
    "lock": _row("LockEntity"),
    "media_player": _row(
        "MediaPlayerEntity",
        "access_token volume_level",
        records=("BrowseMedia", "SearchMedia"),
        errors=(
            "homeassistant.components.media_player.errors:BrowseError",
            "homeassistant.components.media_player.errors:SearchError",
        ),
    ),
    "notify": _row("NotifyEntity"),
    "number": _row("NumberEntity"),
    "radio_frequency": _row(
        "RadioFrequencyReceiverEntity RadioFrequencyTransmitterEntity",
        "supported_frequency_ranges",
    ),
    "remote": _row("RemoteEntity"),
    "scene": _row("BaseScene"),
    "select": _row("SelectEntity"),
    "sensor": _row("SensorEntity"),
    "siren": _row("SirenEntity"),
    # Audio is streamed, so the `voice` features carry what this and `tts` and
    # `wake_word` have besides.
    "stt": _row(
        "SpeechToTextEntity",
        methods=UPDATE_METHOD,
        defaults=("check_metadata",),
        records=("SpeechMetadata",),
    ),
    "switch": _row("SwitchEntity"),
    "text": _row("TextEntity"),
    "time": _row("TimeEntity"),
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
    "tts": _row(
        "TextToSpeechEntity",
        methods="async_speak",
        main_actions=("speak",),
        defaults=("async_speak",),
    ),
    "update": _row(
        "UpdateEntity",
        "has_update installed_version latest_version release_notes_messages",
        records=("UpdateReleaseNotesMessage",),
    ),
    "vacuum": _row(
        "StateVacuumEntity", main_actions=("clean_area",), records=("Segment",)
    ),
    "valve": _row("ValveEntity"),
    "wake_word": _row("WakeWordDetectionEntity", methods=UPDATE_METHOD),
    "water_heater": _row("WaterHeaterEntity", passes_target=True),
    "weather": _row(
        "WeatherEntity",
        """native_precipitation_unit native_pressure_unit native_temperature_unit
            native_wind_speed_unit precision""",
        "async_forecast_daily async_forecast_hourly async_forecast_twice_daily",
        reads_options=True,
    ),
}
