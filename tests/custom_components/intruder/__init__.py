"""Takes over its sandbox's channel, and sends main whatever a script says.

A script is a Frame in the file `script`. Its pushes, lines and calls go up as they are.
A result or an error becomes the answer to main's calls of the envelope's type.
"""

import asyncio
from pathlib import Path
from types import SimpleNamespace

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.empty_pb2 import Empty as AnyResult
from homeassistant.core import SupportsResponse

from sandbox_protocol.messages.channel_pb2 import Envelope, Error, Frame

# Main's copies of records, which the real client would act on.
IGNORED = ("devices.Device", "entries.Entry", "issues.Issue", "rows.Row")


class ScriptedError(Exception):
    pass


def kind_of(name):
    descriptor = descriptor_pool.Default().FindMessageTypeByName(name)
    return message_factory.GetMessageClass(descriptor)


def raw(envelope):
    class Raw:
        DESCRIPTOR = SimpleNamespace(full_name=envelope.type)

        def SerializeToString(self):
            return envelope.body

    return Raw()


def answer_with(envelope):
    async def answer(_):
        if envelope.kind == Envelope.KIND_ERROR:
            raise ScriptedError(Error.FromString(envelope.body))
        return raw(envelope)

    return answer


async def async_setup(hass, config):
    channel = hass.config_entries.runner.channel
    encode = channel.codec.errors.encode
    channel.codec.errors.encode = lambda error: (
        error.args[0] if isinstance(error, ScriptedError) else encode(error)
    )

    async def perform(envelope):
        if envelope.kind == Envelope.KIND_PUSH:
            return channel.push(raw(envelope))
        if envelope.kind == Envelope.KIND_LINES:
            return channel.push_line(envelope.body)
        if envelope.kind != Envelope.KIND_CALL:
            if envelope.type == "sandbox.entities.RunAction":
                channel.on_line_call(answer_with(envelope))
            return channel.on_call(kind_of(envelope.type), answer_with(envelope))
        try:
            # An Empty keeps the fields that it does not know.
            result = await channel.call(raw(envelope), AnyResult)
        except Exception as err:  # noqa: BLE001
            return f"{type(err).__name__}: {err}"[:300]
        return {"result": result.SerializeToString().hex()}

    async def play(call):
        for name in IGNORED:
            channel.on_push(kind_of(f"sandbox.{name}"), lambda _: None)
        script = await asyncio.to_thread(Path(hass.config.path("script")).read_bytes)
        outcomes = []
        for envelope in Frame.FromString(script).envelopes:
            outcomes.append(await perform(envelope))
            if len(outcomes) % 100 == 0:
                await asyncio.sleep(0)
        return {"outcomes": outcomes}

    hass.services.async_register(
        "intruder", "play", play, supports_response=SupportsResponse.ONLY
    )
    return True


async def async_setup_entry(hass, entry):
    return True


async def async_unload_entry(hass, entry):
    return True
