"""Every action of every entity domain reaches the entity as it would locally."""

from sandbox_protocol.tables.entities import ENTITY_DOMAINS
from sandbox_testing import CommandError, eventually

A_DAY = {"start_date": "2040-01-01", "end_date": "2040-01-02"}

# The data of each action that needs some. Several calls where one would not do.
DATA = {
    "calendar.create_event": [{"summary": "Trip", **A_DAY}],
    "calendar.get_events": [
        {"start_date_time": "2040-01-01 00:00", "duration": "24:00"}
    ],
    "camera.snapshot": [{"filename": "www/still.jpg"}],
    "climate.set_fan_mode": [{"fan_mode": "a"}, {"fan_mode": "wrong"}],
    "climate.set_humidity": [{"humidity": 50}, {"humidity": 5}],
    "climate.set_hvac_mode": [{"hvac_mode": "off"}],
    "climate.set_preset_mode": [{"preset_mode": "a"}],
    "climate.set_swing_horizontal_mode": [{"swing_horizontal_mode": "a"}],
    "climate.set_swing_mode": [{"swing_mode": "a"}],
    "climate.set_temperature": [
        {"temperature": 68, "hvac_mode": "heat"},
        {"temperature": 500},
    ],
    "cover.set_cover_position": [{"position": 10}],
    "cover.set_cover_tilt_position": [{"tilt_position": 10}],
    "date.set_value": [{"date": "2021-03-04"}],
    "datetime.set_value": [{"datetime": "2021-03-04 05:06:07"}],
    "fan.oscillate": [{"oscillating": True}],
    "fan.set_direction": [{"direction": "reverse"}],
    "fan.set_percentage": [{"percentage": 30}],
    "fan.set_preset_mode": [{"preset_mode": "a"}, {"preset_mode": "wrong"}],
    "humidifier.set_humidity": [{"humidity": 50}, {"humidity": 70}],
    "humidifier.set_mode": [{"mode": "a"}],
    "image.snapshot": [{"filename": "www/picture.jpg"}],
    "light.toggle": [{}, {"entity_id": "light.own_toggle", "brightness": 5}],
    "light.turn_on": [
        {"color_name": "red"},
        {"brightness_step": 10},
        {"brightness": 0},
    ],
    "lock.lock": [{"code": "12"}, {"code": "wrong"}],
    "lock.open": [{"code": "12"}],
    "lock.unlock": [{"code": "12"}],
    "media_player.join": [{"group_members": ["media_player.other"]}],
    "media_player.media_seek": [{"seek_position": 3}],
    "media_player.play_media": [
        {"media_content_id": "1", "media_content_type": "music", "enqueue": "next"}
    ],
    "media_player.repeat_set": [{"repeat": "all"}],
    "media_player.search_media": [{"search_query": "so"}],
    "media_player.select_sound_mode": [{"sound_mode": "a"}],
    "media_player.select_source": [{"source": "a"}],
    "media_player.shuffle_set": [{"shuffle": True}],
    "media_player.volume_mute": [{"is_volume_muted": True}],
    "media_player.volume_set": [{"volume_level": 0.25}],
    "notify.send_message": [{"message": "hi", "title": "Note"}],
    "number.set_value": [{"value": 50}, {"value": 500}],
    "remote.delete_command": [{"command": "up"}],
    "remote.learn_command": [{"timeout": 3}],
    "remote.send_command": [{"command": "up"}],
    "select.select_option": [{"option": "b"}, {"option": "wrong"}],
    "siren.turn_on": [{"tone": "a"}, {"tone": "wrong"}],
    "text.set_value": [{"value": "b"}, {"value": "1"}],
    "time.set_value": [{"time": "05:06:07"}],
    "timer_list.create_timer": [{"name": "Tea", "duration": 60}],
    **{
        f"timer_list.{name}_time": [{"timer_id": "1", "duration": 60}]
        for name in ("add", "subtract")
    },
    **{
        f"timer_list.{name}_timer": [{"timer_id": "1"}]
        for name in ("cancel", "finish", "pause", "remove", "unpause")
    },
    "todo.add_item": [{"item": "b", "due_date": "2040-02-03"}],
    "todo.remove_item": [{"item": "a"}],
    "todo.update_item": [{"item": "a", "rename": "b"}],
    "vacuum.clean_area": [{"cleaning_area_id": ["kitchen"]}],
    "vacuum.send_command": [{"command": "beep", "params": {"n": 1}}],
    "vacuum.set_fan_speed": [{"fan_speed": "a"}],
    "valve.set_valve_position": [{"position": 10}],
    "water_heater.set_away_mode": [{"away_mode": True}, {"away_mode": False}],
    "water_heater.set_operation_mode": [{"operation_mode": "a"}],
    "water_heater.set_temperature": [{"temperature": 122}],
    "weather.get_forecasts": [{"type": "daily"}, {"type": "twice_daily"}],
}
# These are in tests/assist and tests/voice.
VOICE = {"ai_task", "assist_satellite", "conversation", "stt", "tts", "wake_word"}
WITHOUT_TARGET = {
    "device_tracker.see",
    "notify.persistent_notification",
    *(f"scene.{name}" for name in ("apply", "create", "delete", "reload")),
}
# These use main's `stream`, which needs PyAV, and ask the entity only for its source.
STREAMING = {"camera.play_stream", "camera.record"}
ALARM_CODE = {"code": "1"}


async def test_every_action_of_every_domain(kit, snapshot):
    async def scenario(home, see):
        calls = await home.subscribe("subscribe_events", event_type="everything_call")
        await home.flow("everything")
        await home.entry("everything")
        see("fresh", await home.snapshot("everything"))
        await home.ws(
            "config/entity_registry/update",
            entity_id="vacuum.it",
            options_domain="vacuum",
            options={"area_mapping": {"kitchen": ["1"]}},
        )
        results = {}
        for domain, actions in sorted((await home.ws("get_services")).items()):
            for name, description in (
                actions.items() if domain in ENTITY_DOMAINS.keys() - VOICE else ()
            ):
                if (action := f"{domain}.{name}") in WITHOUT_TARGET | STREAMING:
                    continue
                default = ALARM_CODE if domain == "alarm_control_panel" else {}
                results[action] = [
                    await attempt(home, action, "response" in description, data)
                    for data in DATA.get(action, [default])
                ]
        see("results", results)
        see("calls", [event["data"]["call"] for event in calls])
        see("afterwards", await home.snapshot("everything"))

    seen = await kit.twin(scenario, "everything")

    assert {each.partition(".")[0] for each in seen["fresh"]["states"]} == (
        ENTITY_DOMAINS.keys() - VOICE
    )
    assert [
        action for action, results in seen["results"].items() if "error" in results[0]
    ] == []
    assert seen["calls"] == snapshot


async def attempt(home, action, responds, data):
    target = {"entity_id": f"{action.partition('.')[0]}.it"}
    if "filename" in data:
        data = {"filename": str(home.config_dir / data["filename"])}
    try:
        return {
            "response": await home.call(
                action, return_response=responds, **target | data
            )
        }
    except CommandError as err:
        return {"error": err.error}


async def edit_while_subscribed(home, see):
    calls = await home.subscribe("subscribe_events", event_type="everything_call")
    calendar, todo = {"entity_id": "calendar.it"}, {"entity_id": "todo.it"}
    timers = {"entity_id": "timer_list.it"}
    span = {"start": "2040-01-01T00:00:00Z", "end": "2040-01-02T00:00:00Z"}
    live = {
        "todo": await home.subscribe("todo/item/subscribe", **todo),
        "calendar": await home.subscribe(
            "calendar/event/subscribe", **calendar, **span
        ),
        "timer_list": await home.subscribe("timer_list/item/subscribe", **timers),
    }
    await eventually(lambda: all(live.values()))
    for events in live.values():
        events.clear()
    trip = {"summary": "Trip", "dtstart": "2040-01-01", "dtend": "2040-01-02"}
    await home.ws("todo/item/move", **todo, uid="1", previous_uid="2")
    await home.ws("calendar/event/update", **calendar, uid="1", event=trip)
    await home.ws("calendar/event/delete", **calendar, uid="1")
    await home.call("timer_list.pause_timer", **timers, timer_id="1")
    await eventually(lambda: all(live.values()))
    for domain, events in live.items():
        see(f"live {domain}", events[0])
    made = [event["data"]["call"] for event in calls]
    see("edits", [call for call in made if " get_events " not in call])


async def test_queries_and_zones(kit):
    async def scenario(home, see):
        await home.flow("everything")
        await home.entry("everything")
        see("items", await home.ws("todo/item/list", entity_id="todo.it"))
        see("notes", await home.ws("update/release_notes", entity_id="update.it"))
        see("segments", await home.ws("vacuum/get_segments", entity_id="vacuum.it"))
        see(
            "media",
            await home.ws("media_player/browse_media", entity_id="media_player.it"),
        )
        forecasts = await home.subscribe(
            "weather/subscribe_forecast", entity_id="weather.it", forecast_type="daily"
        )
        see("forecast", await eventually(lambda: forecasts))
        await home.call("homeassistant.update_entity", entity_id="weather.it")
        see("pushed forecast", await eventually(lambda: forecasts[1:]))
        await edit_while_subscribed(home, see)

        await home.ws("zone/create", name="Desert", latitude=10, longitude=20)
        await home.call("homeassistant.update_entity", entity_id="device_tracker.it")
        see("tracker", await home.state("device_tracker.it"))

    seen = await kit.twin(scenario, "everything")

    assert seen["forecast"][0]["forecast"][0]["temperature"] == 50
    assert seen["pushed forecast"][0] == seen["forecast"][0]
    assert [call.split()[1] for call in seen["edits"]] == [
        "move_todo_item",
        "update_event",
        "delete_event",
        "pause_timer",
    ]
    assert seen["live calendar"]["events"][0]["summary"] == "Lunch"
    assert [item["summary"] for item in seen["live todo"]["items"]] == ["b", "a"]
    assert seen["live timer_list"]["event_type"] == "paused"
    assert seen["tracker"]["state"] == "Desert"
    assert seen["tracker"]["attributes"]["in_zones"] == ["zone.desert"]


async def test_demo(kit):
    async def scenario(home, see):
        await home.start_flow("demo", "import", {})
        await home.entry("demo")
        snapshot = await home.snapshot("demo")
        for part in ("states", "entities"):
            crossing = {
                entity_id: value
                for entity_id, value in snapshot[part].items()
                # Demo's calendars are relative to its start, and its events random.
                if entity_id.partition(".")[0]
                in ENTITY_DOMAINS.keys() - {"calendar", "geo_location"}
            }
            see(part, crossing)
        see("issues", await kit.issues(home))

    seen = await kit.twin(scenario, "demo")

    assert seen["states"]["light.ceiling_lights"]["state"] == "on"
    assert "event.push_button_press" in seen["states"]
