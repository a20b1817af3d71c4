from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta
from enum import IntFlag
from importlib import import_module

from homeassistant.components.calendar import CalendarEvent
from homeassistant.components.climate import HVACMode
from homeassistant.components.light import ColorMode
from homeassistant.components.media_player import BrowseMedia, MediaClass, SearchMedia
from homeassistant.components.timer_list import (
    TimerItem,
    TimerListEventType,
    TimerStatus,
)
from homeassistant.components.todo import TodoItem, TodoItemStatus
from homeassistant.components.vacuum import Segment
from homeassistant.core import async_get_hass

ENTITIES = defaultdict(list)

NOON = datetime(2040, 1, 1, 12, tzinfo=UTC)
SONG = BrowseMedia(
    media_class=MediaClass.TRACK,
    media_content_id="1",
    media_content_type="music",
    title="Song",
    can_play=True,
    can_expand=False,
)
FORECAST = [{"datetime": "2040-01-01", "native_temperature": 10, "is_daytime": True}]
HOUR = timedelta(hours=1)
TIMER = TimerItem("1", "Eggs", TimerStatus.PAUSED, HOUR, NOON, paused_remaining=HOUR)
ANSWERS = {
    "camera_image": b"still",
    "create_timer": "1",
    "image": b"picture",
    "browse_media": SONG,
    "search_media": SearchMedia(result=[SONG]),
    "get_events": [CalendarEvent(NOON, NOON.replace(hour=13), "Lunch")],
    "get_segments": [Segment("1", "Hall")],
    "forecast_daily": FORECAST,
    "forecast_hourly": FORECAST,
    "forecast_twice_daily": FORECAST,
    "release_notes": "Better now",
}


def _reporter(name):
    async def method(self, *args, **kwargs):
        args = [each for each in args if each is not self.hass]
        text = repr([args, {str(key): value for key, value in sorted(kwargs.items())}])
        self.hass.bus.async_fire(
            "everything_call", {"call": f"{self.entity_id} {name} {text}"}
        )
        if name == "move_todo_item":
            self._attr_todo_items = [TodoItem("b", "2"), *self.todo_items]
        self.async_write_ha_state()
        if name == "pause_timer":
            self._notify(TimerListEventType.PAUSED, TIMER)
        if self.entity_id == "weather.it" and name == "update":
            await self.async_update_listeners(None)
        return ANSWERS.get(name)

    return method


def _entity(domain, base, methods="", key="it", **attributes):
    package = import_module(f"homeassistant.components.{domain}")
    members = {f"async_{name}": _reporter(name) for name in methods.split()}
    for name, flags in vars(package).items():
        if name.endswith("EntityFeature") and issubclass(flags, IntFlag):
            attributes.setdefault("supported_features", flags(sum(flags)))
    attributes |= {"name": key, "unique_id": key, "should_poll": False}
    members |= {f"_attr_{name}": value for name, value in attributes.items()}
    if domain == "radio_frequency":
        members["supported_frequency_ranges"] = [(1, 2)]
    if domain == "device_tracker" and "is_connected" in attributes:
        members["is_connected"] = attributes["is_connected"]
    base = getattr(package, base)
    if domain == "image":
        members["__init__"] = lambda self: base.__init__(self, async_get_hass())
    ENTITIES[domain].append(
        type(base)(base.__name__, (base,), members | {"__module__": __name__})
    )


ON_OFF = "turn_on turn_off "
_entity("air_quality", "AirQualityEntity")
ENTITIES["air_quality"][0].particulate_matter_2_5 = 12
_entity(
    "alarm_control_panel",
    "AlarmControlPanelEntity",
    "alarm_disarm alarm_arm_home alarm_arm_away alarm_arm_night alarm_arm_vacation"
    " alarm_arm_custom_bypass alarm_trigger",
    alarm_state="disarmed",
)
_entity("binary_sensor", "BinarySensorEntity", is_on=True, device_class="door")
_entity("button", "ButtonEntity", "press")
_entity(
    "calendar", "CalendarEntity", "get_events create_event delete_event update_event"
)
ENTITIES["calendar"][0].event = ANSWERS["get_events"][0]
_entity(
    "camera",
    "Camera",
    ON_OFF + "camera_image enable_motion_detection disable_motion_detection",
    brand="Acme",
)
_entity(
    "climate",
    "ClimateEntity",
    ON_OFF + "set_temperature set_humidity set_fan_mode set_hvac_mode set_swing_mode"
    " set_swing_horizontal_mode set_preset_mode",
    native_temperature_unit="°C",
    native_target_temperature=20,
    native_target_temperature_high=22,
    native_target_temperature_low=18,
    hvac_mode=HVACMode.HEAT,
    hvac_modes=[HVACMode.HEAT, HVACMode.OFF],
    **{f"{kind}_mode": "a" for kind in ("fan", "preset", "swing", "swing_horizontal")},
    **{
        f"{kind}_modes": ["a"]
        for kind in ("fan", "preset", "swing", "swing_horizontal")
    },
)
_entity(
    "cover",
    "CoverEntity",
    "open_cover close_cover set_cover_position stop_cover open_cover_tilt"
    " close_cover_tilt set_cover_tilt_position stop_cover_tilt",
    is_closed=False,
    current_cover_position=40,
    current_cover_tilt_position=0,
)
_entity("date", "DateEntity", "set_value", native_value=date(2020, 1, 2))
_entity("datetime", "DateTimeEntity", "set_value", native_value=NOON)
_entity("device_tracker", "TrackerEntity", latitude=10.0, longitude=20.0)
_entity(
    "device_tracker",
    "ScannerEntity",
    key="phone",
    mac_address="02:00:00:00:00:02",
    ip_address="127.0.0.2",
    is_connected=True,
    entity_registry_enabled_default=True,
)
_entity("event", "EventEntity", event_types=["ring"])
_entity(
    "fan",
    "FanEntity",
    ON_OFF + "set_percentage set_preset_mode set_direction oscillate",
    percentage=50,
    preset_modes=["a"],
)
_entity("geo_location", "GeolocationEvent", source="quakes", distance=1.25)
_entity(
    "humidifier",
    "HumidifierEntity",
    ON_OFF + "set_humidity set_mode",
    is_on=True,
    mode="a",
    available_modes=["a"],
    max_humidity=60,
)
_entity("image", "ImageEntity", "image", image_last_updated=NOON)
_entity("infrared", "InfraredEmitterEntity", "send_command")
_entity(
    "lawn_mower", "LawnMowerEntity", "start_mowing dock pause stop", activity="docked"
)
_entity(
    "light",
    "LightEntity",
    ON_OFF,
    is_on=True,
    brightness=100,
    color_mode=ColorMode.XY,
    xy_color=(0.3, 0.3),
    supported_color_modes={ColorMode.XY, ColorMode.COLOR_TEMP},
)
_entity(
    "light",
    "LightEntity",
    ON_OFF + "toggle",
    key="own toggle",
    is_on=False,
    supported_color_modes={ColorMode.ONOFF},
)
_entity("lock", "LockEntity", "lock unlock open", is_locked=True, code_format=r"\d+")
_entity(
    "media_player",
    "MediaPlayerEntity",
    ON_OFF + "mute_volume set_volume_level media_play media_pause media_stop"
    " media_previous_track media_next_track media_seek play_media select_source"
    " select_sound_mode clear_playlist set_shuffle set_repeat browse_media search_media"
    " join_players unjoin_player",
    state="playing",
    volume_level=0.5,
    media_image_url="http://127.0.0.1:9/cover.png",
)
_entity("notify", "NotifyEntity", "send_message")
_entity(
    "number",
    "NumberEntity",
    "set_native_value",
    device_class="temperature",
    native_unit_of_measurement="°C",
    native_value=20.0,
)
_entity("radio_frequency", "RadioFrequencyTransmitterEntity", "send_command")
_entity(
    "remote",
    "RemoteEntity",
    ON_OFF + "send_command learn_command delete_command",
    is_on=True,
)
_entity("scene", "Scene", "activate")
_entity(
    "select", "SelectEntity", "select_option", options=["a", "b"], current_option="a"
)
_entity(
    "sensor",
    "SensorEntity",
    device_class="distance",
    native_unit_of_measurement="km",
    native_value=3,
)
_entity("siren", "SirenEntity", ON_OFF, is_on=False, available_tones={1: "a"})
_entity("switch", "SwitchEntity", ON_OFF, is_on=False)
_entity("text", "TextEntity", "set_value", native_value="a", pattern="[a-z]+")
_entity("time", "TimeEntity", "set_value", native_value=time(1, 2))
_entity(
    "timer_list",
    "TimerListEntity",
    "create_timer pause_timer unpause_timer cancel_timer finish_timer add_time"
    " remove_timer",
)
ENTITIES["timer_list"][0].timers = [TIMER]
_entity(
    "todo",
    "TodoListEntity",
    "create_todo_item update_todo_item delete_todo_items move_todo_item",
    todo_items=[TodoItem("a", "1", TodoItemStatus.COMPLETED, date(2040, 1, 1))],
)
_entity(
    "update",
    "UpdateEntity",
    "install release_notes",
    installed_version="1",
    latest_version="2",
)
_entity(
    "vacuum",
    "StateVacuumEntity",
    "start pause stop return_to_base clean_spot locate set_fan_speed send_command"
    " get_segments clean_segments",
    activity="docked",
    fan_speed_list=["a"],
)
_entity(
    "valve",
    "ValveEntity",
    "open_valve close_valve set_valve_position stop_valve",
    reports_position=True,
    current_valve_position=30,
)
_entity(
    "water_heater",
    "WaterHeaterEntity",
    ON_OFF + "set_temperature set_operation_mode turn_away_mode_on turn_away_mode_off",
    native_temperature_unit="°C",
    current_operation="a",
    operation_list=["a"],
)
_entity(
    "weather",
    "WeatherEntity",
    "forecast_daily forecast_hourly forecast_twice_daily update",
    condition="sunny",
    native_temperature=10,
    native_temperature_unit="°C",
)
