"""Does with MQTT whatever `pager.run` names."""

from homeassistant.components import mqtt
from homeassistant.core import SupportsResponse, callback


class Pager:
    def __init__(self, hass):
        self.hass = hass
        self.heard = {}
        self.cancels = {}
        self.acknowledged = set()
        self.connections = []
        self.tracked = None
        mqtt.async_subscribe_connection_status(hass, self.on_connection)

    @callback
    def on_connection(self, connected):
        self.connections.append(connected)

    def listener(self, name, kind="callback"):
        heard = self.heard.setdefault(name, [])

        def note(message):
            assert isinstance(message, mqtt.ReceiveMessage)
            assert message.subscribed_topic
            heard.append(
                [message.topic, repr(message.payload), message.qos, message.retain]
            )
            if message.payload == "fail":
                raise ValueError("The listener failed")

        async def async_note(message):
            note(message)

        if kind == "coroutine":
            return async_note
        return callback(note) if kind == "callback" else note

    async def subscribe(self, name, topic, kind="callback", qos=0, encoding="utf-8"):
        hass = self.hass
        arguments = (hass, topic, self.listener(name, kind), qos, encoding)
        if kind == "thread":
            cancel = await hass.async_add_executor_job(mqtt.subscribe, *arguments)
        else:
            cancel = await mqtt.async_subscribe(*arguments)
        self.cancels[name] = cancel
        self.watch(name, topic, qos)

    def watch(self, name, topic, qos):
        mqtt.async_on_subscribe_done(
            self.hass, topic, qos, lambda: self.acknowledged.add(name)
        )

    async def track(self, name, topic):
        wanted = {"topic": topic, "msg_callback": self.listener(name)}
        self.tracked = mqtt.async_prepare_subscribe_topics(
            self.hass, self.tracked, {"state": wanted | {"entity_id": "sensor.pager"}}
        )
        await mqtt.async_subscribe_topics(self.hass, self.tracked)
        self.watch(name, topic, 0)

    async def unsubscribe(self, name):
        self.cancels[name]()

    async def publish(self, topic, payload, **options):
        await mqtt.async_publish(self.hass, topic, payload, **options)

    async def publish_from_thread(self, topic, payload):
        await self.hass.async_add_executor_job(mqtt.publish, self.hass, topic, payload)

    async def call(self, **data):
        await self.hass.services.async_call("mqtt", "publish", data, blocking=True)

    async def wait(self):
        return await mqtt.async_wait_for_mqtt_client(self.hass)

    async def is_connected(self):
        return mqtt.is_connected(self.hass)

    async def look(self, what):
        found = getattr(self, what)
        return sorted(found) if isinstance(found, set) else found

    async def forget(self):
        self.acknowledged.clear()
        self.connections.clear()
        for each in self.heard.values():
            each.clear()

    async def entry(self):
        [entry] = self.hass.config_entries.async_entries("mqtt")
        return [entry.title, dict(entry.data), dict(entry.options)]

    async def sensors(self):
        return len(list(self.hass.data["sensor"].entities))

    async def broker(self):
        return self.hass.data[mqtt.DATA_MQTT].client.conf


async def async_setup(hass, config):
    pager = Pager(hass)

    async def run(call):
        arguments = dict(call.data)
        try:
            return {"result": await getattr(pager, arguments.pop("deed"))(**arguments)}
        except Exception as err:  # noqa: BLE001
            key = getattr(err, "translation_key", None)
            return {"result": f"{type(err).__name__}: {key or err}"}

    hass.services.async_register(
        "pager", "run", run, supports_response=SupportsResponse.ONLY
    )
    return True


async def async_setup_entry(hass, entry):
    return True


async def async_unload_entry(hass, entry):
    return True
