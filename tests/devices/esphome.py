"""An ESPHome node that speaks the native API, with Noise once it is given a key.

It has a relay, a lock, a sensor, a speaker, an infrared emitter and an action. It can
also be a Bluetooth proxy with a SwitchBot in range, a voice satellite, and a proxy for
Z-Wave or a serial port.
"""

import asyncio
from base64 import b64decode
from contextlib import asynccontextmanager, suppress
import json
import struct
from uuid import UUID

from aioesphomeapi import (
    BluetoothProxyFeature,
    MediaPlayerEntityFeature,
    VoiceAssistantFeature,
    api_pb2 as pb,
)
from aioesphomeapi.core import MESSAGE_TYPE_TO_PROTO
from cryptography.exceptions import InvalidTag
from noise.connection import NoiseConnection

from sandbox_testing import eventually

MAC = "11:22:33:44:55:AA"
BLUETOOTH_MAC = "11:22:33:44:55:AC"
RELAY, LOCK, SENSOR, SPEAKER, BLASTER, ACTION = range(1, 7)
COMMANDS, REPLIES, REPLIES_SWITCH, BATTERY = 11, 13, 14, 16
SLOTS = 3

PROXY = {
    "bluetooth_mac_address": BLUETOOTH_MAC,
    "bluetooth_proxy_feature_flags": sum(BluetoothProxyFeature),
}
SATELLITE = {
    "voice_assistant_feature_flags": VoiceAssistantFeature.VOICE_ASSISTANT
    | VoiceAssistantFeature.API_AUDIO
    | VoiceAssistantFeature.SPEAKER
    | VoiceAssistantFeature.TIMERS
    | VoiceAssistantFeature.ANNOUNCE
}

_TYPES = {kind: number for number, kind in MESSAGE_TYPE_TO_PROTO.items()}
_ENTITIES = [
    pb.ListEntitiesSwitchResponse(key=RELAY, name="Relay", object_id="relay"),
    pb.ListEntitiesLockResponse(key=LOCK, name="Bolt", object_id="bolt"),
    pb.ListEntitiesSensorResponse(
        key=SENSOR,
        name="Temperature",
        object_id="temperature",
        unit_of_measurement="°C",
        device_class="temperature",
        accuracy_decimals=1,
    ),
    pb.ListEntitiesMediaPlayerResponse(
        key=SPEAKER,
        name="Speaker",
        object_id="speaker",
        feature_flags=MediaPlayerEntityFeature.PLAY_MEDIA
        | MediaPlayerEntityFeature.MEDIA_ANNOUNCE,
        supported_formats=[{"format": "wav", "sample_rate": 16000, "num_channels": 1}],
    ),
    pb.ListEntitiesInfraredResponse(
        key=BLASTER, name="Blaster", object_id="blaster", capabilities=1
    ),
    pb.ListEntitiesServicesResponse(
        key=ACTION,
        name="double",
        args=[{"name": "number", "type": pb.SERVICE_ARG_TYPE_INT}],
        supports_response=pb.SUPPORTS_RESPONSE_ONLY,
    ),
]


def _uuid(text):
    return divmod(UUID(text).int, 1 << 64)


_SERVICE = pb.BluetoothGATTService(
    uuid=_uuid("cba20d00-224d-11e6-9fb8-0002a5d5c51b"),
    handle=10,
    characteristics=[
        {
            "uuid": _uuid("cba20002-224d-11e6-9fb8-0002a5d5c51b"),
            "handle": COMMANDS,
            "properties": 0x0C,
        },
        {
            "uuid": _uuid("cba20003-224d-11e6-9fb8-0002a5d5c51b"),
            "handle": REPLIES,
            "properties": 0x10,
            "descriptors": [{"short_uuid": 0x2902, "handle": REPLIES_SWITCH}],
        },
        {"short_uuid": 0x2A19, "handle": BATTERY, "properties": 0x02},
    ],
)


def _varint(number):
    return (
        bytes([number])
        if number < 0x80
        else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)
    )


async def _read_varint(reader):
    [byte] = await reader.readexactly(1)
    return byte if byte < 0x80 else byte & 0x7F | await _read_varint(reader) << 7


def _pairs(mapping):
    return [{"key": key, "value": value} for key, value in mapping.items()]


class _Plain:
    """One connection, without encryption."""

    def __init__(self, reader, writer):
        self.reader, self.writer = reader, writer

    async def greet(self, key):
        if key:
            self.writer.write(b"\1\0\0")
            raise ConnectionError

    async def read(self):
        """Read the rest of a message, after its first byte."""
        size, kind = await _read_varint(self.reader), await _read_varint(self.reader)
        return kind, await self.reader.readexactly(size)

    def write(self, kind, data):
        self.writer.write(b"\0" + _varint(len(data)) + _varint(kind) + data)


class _Noise(_Plain):
    """One with encryption. A node without a key takes one of zeros."""

    async def greet(self, key):
        self.noise = NoiseConnection.from_name(b"Noise_NNpsk0_25519_ChaChaPoly_SHA256")
        self.noise.set_as_responder()
        self.noise.set_psks(b64decode(key) or bytes(32))
        self.noise.set_prologue(b"NoiseAPIInit\0\0")
        self.noise.start_handshake()
        await self._read_frame()
        self._write_frame(b"\1porch\0%b\0" % MAC.replace(":", "").lower().encode())
        await self.reader.readexactly(1)
        try:
            self.noise.read_message((await self._read_frame())[1:])
        except InvalidTag:
            self._write_frame(b"\1Handshake MAC failure")
            raise ConnectionError from None
        self._write_frame(b"\0" + self.noise.write_message())
        await self.reader.readexactly(1)

    async def read(self):
        data = self.noise.decrypt(await self._read_frame())
        return int.from_bytes(data[:2]), data[4:]

    def write(self, kind, data):
        head = struct.pack(">HH", kind, len(data))
        self._write_frame(self.noise.encrypt(head + data))

    async def _read_frame(self):
        size = int.from_bytes(await self.reader.readexactly(2))
        return await self.reader.readexactly(size)

    def _write_frame(self, data):
        self.writer.write(struct.pack(">BH", 1, len(data)) + data)


class Node:
    """Answers each message with the method that is named after it."""

    def __init__(self, info):
        self.info = pb.DeviceInfoResponse(
            name="porch",
            friendly_name="Porch",
            mac_address=MAC,
            esphome_version="2026.12.0",
            model="esp32dev",
            **info,
        )
        self.port = None
        self.received = []
        self.connected = set()
        """The Bluetooth addresses that it holds a connection to."""
        self.key = ""
        self._link = None

    @property
    def is_encrypted(self):
        return isinstance(self._link, _Noise)

    async def serve(self, reader, writer):
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            is_plain = await reader.readexactly(1) == b"\0"
            link = (_Plain if is_plain else _Noise)(reader, writer)
            await link.greet(self.key)
            while True:
                kind, data = await link.read()
                message = MESSAGE_TYPE_TO_PROTO[kind].FromString(data)
                if isinstance(message, pb.ListEntitiesRequest):
                    self._link = link
                    self.connected.clear()
                self.received.append(message)
                if answer := getattr(self, f"on_{type(message).__name__}", None):
                    self.send(*answer(message), to=link)
                await reader.readexactly(1)
        writer.close()

    def send(self, *messages, to=None):
        for each in messages:
            (to or self._link).write(_TYPES[type(each)], each.SerializeToString())

    def hang_up(self):
        self._link.writer.close()

    async def take(self, kind, **fields):
        """Wait for a message with these fields, and return it only this once."""

        def found():
            return [
                each
                for each in self.received
                if isinstance(each, kind)
                and all(getattr(each, name) == fields[name] for name in fields)
            ]

        first = (await eventually(found))[0]
        self.received.remove(first)
        return first

    def perform(self, action, data=(), templates=(), **fields):
        """Ask Home Assistant for an action, or with `is_event` for an event."""
        self.send(
            pb.HomeassistantActionRequest(
                service=action,
                data=_pairs(dict(data)),
                data_template=_pairs(dict(templates)),
                **fields,
            )
        )

    def hear(self, address, data, rssi=-60):
        number = int(address.replace(":", ""), 16)
        heard = {"address": number, "rssi": rssi, "data": data, "address_type": 1}
        self.send(pb.BluetoothLERawAdvertisementsResponse(advertisements=[heard]))

    def on_HelloRequest(self, _):
        yield pb.HelloResponse(api_version_major=1, api_version_minor=18, name="porch")

    def on_PingRequest(self, _):
        yield pb.PingResponse()

    def on_DisconnectRequest(self, _):
        yield pb.DisconnectResponse()

    def on_NoiseEncryptionSetKeyRequest(self, request):
        self.key = request.key.decode()
        yield pb.NoiseEncryptionSetKeyResponse(success=True)

    def on_DeviceInfoRequest(self, _):
        yield self.info

    def on_DeviceCapabilitiesRequest(self, _):
        info = self.info
        yield pb.DeviceCapabilitiesResponse(
            bluetooth_proxy={
                "feature_flags": info.bluetooth_proxy_feature_flags,
                "mac_address": info.bluetooth_mac_address,
            },
            voice_assistant={"feature_flags": info.voice_assistant_feature_flags},
            zwave_proxy={
                "feature_flags": info.zwave_proxy_feature_flags,
                "home_id": info.zwave_home_id,
            },
            serial_proxies=info.serial_proxies,
        )

    def on_ListEntitiesRequest(self, _):
        yield from _ENTITIES
        yield pb.ListEntitiesDoneResponse()

    def on_SubscribeStatesRequest(self, _):
        yield pb.SwitchStateResponse(key=RELAY, state=False)
        yield pb.LockStateResponse(key=LOCK, state=pb.LOCK_STATE_LOCKED)
        yield pb.MediaPlayerStateResponse(key=SPEAKER, state=pb.MEDIA_PLAYER_STATE_IDLE)
        yield pb.SensorStateResponse(key=SENSOR, state=21.5)

    def on_SwitchCommandRequest(self, request):
        yield pb.SwitchStateResponse(key=RELAY, state=request.state)

    def on_LockCommandRequest(self, request):
        is_locked = request.command == pb.LOCK_LOCK
        state = pb.LOCK_STATE_LOCKED if is_locked else pb.LOCK_STATE_UNLOCKED
        yield pb.LockStateResponse(key=LOCK, state=state)

    def on_ExecuteServiceRequest(self, request):
        data = json.dumps({"result": 2 * request.args[0].int_}).encode()
        yield pb.ExecuteServiceResponse(
            call_id=request.call_id, success=True, response_data=data
        )

    def on_InfraredRFTransmitRawTimingsRequest(self, _):
        yield pb.InfraredRFTransmitCompleteResponse(key=BLASTER, success=True)

    def on_VoiceAssistantConfigurationRequest(self, request):
        words = [("okay_nabu", "Okay Nabu")]
        words += [(each.id, each.wake_word) for each in request.external_wake_words]
        yield pb.VoiceAssistantConfigurationResponse(
            available_wake_words=[{"id": k, "wake_word": v} for k, v in words],
            active_wake_words=["okay_nabu"],
            max_active_wake_words=1,
        )

    def on_VoiceAssistantAnnounceRequest(self, _):
        yield pb.VoiceAssistantAnnounceFinished(success=True)

    def _scanning(self, mode):
        return pb.BluetoothScannerStateResponse(
            state=pb.BLUETOOTH_SCANNER_STATE_RUNNING,
            mode=mode,
            configured_mode=pb.BLUETOOTH_SCANNER_MODE_ACTIVE,
        )

    def on_SubscribeBluetoothLEAdvertisementsRequest(self, _):
        yield self._scanning(pb.BLUETOOTH_SCANNER_MODE_ACTIVE)

    def on_BluetoothScannerSetModeRequest(self, request):
        yield self._scanning(request.mode)

    def on_SubscribeBluetoothConnectionsFreeRequest(self, _):
        yield pb.BluetoothConnectionsFreeResponse(
            free=SLOTS - len(self.connected), limit=SLOTS, allocated=self.connected
        )

    def on_BluetoothDeviceRequest(self, request):
        address = request.address
        match request.request_type:
            case pb.BLUETOOTH_DEVICE_REQUEST_TYPE_PAIR:
                yield pb.BluetoothDevicePairingResponse(address=address, paired=True)
            case pb.BLUETOOTH_DEVICE_REQUEST_TYPE_CLEAR_CACHE:
                yield pb.BluetoothDeviceClearCacheResponse(
                    address=address, success=True
                )
            case pb.BLUETOOTH_DEVICE_REQUEST_TYPE_DISCONNECT:
                yield from self.drop(address)
            case _:
                self.connected.add(address)
                yield pb.BluetoothDeviceConnectionResponse(
                    address=address, connected=True, mtu=185
                )
                yield from self.on_SubscribeBluetoothConnectionsFreeRequest(None)

    def drop(self, address):
        """Return what tells of the end of a Bluetooth connection."""
        self.connected.discard(address)
        return [
            pb.BluetoothDeviceConnectionResponse(address=address, connected=False),
            *self.on_SubscribeBluetoothConnectionsFreeRequest(None),
        ]

    def on_BluetoothGATTGetServicesRequest(self, request):
        address = request.address
        yield pb.BluetoothGATTGetServicesResponse(address=address, services=[_SERVICE])
        yield pb.BluetoothGATTGetServicesDoneResponse(address=address)

    def on_BluetoothGATTReadRequest(self, request):
        yield pb.BluetoothGATTReadResponse(
            address=request.address, handle=request.handle, data=bytes([87])
        )

    def on_BluetoothGATTNotifyRequest(self, request):
        yield pb.BluetoothGATTNotifyResponse(
            address=request.address, handle=request.handle
        )

    def on_BluetoothGATTWriteDescriptorRequest(self, request):
        yield pb.BluetoothGATTWriteResponse(
            address=request.address, handle=request.handle
        )

    def on_BluetoothGATTWriteRequest(self, request):
        if request.response:
            yield from self.on_BluetoothGATTWriteDescriptorRequest(request)
        # A SwitchBot's word for success, and then its battery and its settings.
        reply = bytes([1, 87, 63, 100, 0, 0, 0, 0, 0, 16, 0, 0, 0])
        yield pb.BluetoothGATTNotifyDataResponse(
            address=request.address, handle=REPLIES, data=reply
        )


@asynccontextmanager
async def serve_esphome(**info):
    """Give a node, with these fields in its device info."""
    node = Node(info)
    server = await asyncio.start_server(node.serve, "127.0.0.1", 0)
    node.port = server.sockets[0].getsockname()[1]
    try:
        yield node
    finally:
        server.close()
        server.close_clients()
