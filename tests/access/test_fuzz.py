"""Seeded bad input for the decoders and for main's handlers. See `scripts/fuzz`."""

from contextlib import suppress
import os
from pkgutil import resolve_name
from random import Random

from tests.hostile import examples
from tests.hostile.child import VALUES, Answer, intruded
from tests.hostile.mutations import Mutator

from sandbox_protocol import ProtocolError
from sandbox_protocol.limits import MAX_LINE_BYTES
from sandbox_protocol.messages.channel_pb2 import Envelope, Error, Ready, Value
from sandbox_protocol.messages.flows.flows_pb2 import EndFlow
from sandbox_protocol.tables.classes import ERRORS, home_assistant_codec
from sandbox_protocol.wire.framing import FrameReader, frame

SEED = int(os.environ.get("FUZZ_SEED", "0"))
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "5"))
# A handshake that fails is meant to end the connection.
NOT_FUZZED = {Ready.DESCRIPTOR.full_name}


def test_the_decoders_raise_only_their_own_error():
    rng, codec = Random(SEED), home_assistant_codec(resolve_name)
    mutate, messages = Mutator(rng, *ERRORS), examples.examples("flow")
    kinds = {each.DESCRIPTOR.full_name: type(each) for each in messages}
    values = [
        value
        for each in messages
        for field, value in each.ListFields()
        if isinstance(value, bytes)
    ]
    fields = VALUES.encode(
        {
            "msg": "a",
            "path": ["a"],
            "placeholders": {"a": "b"},
            "translation_placeholders": {"a": "b"},
        }
    )
    known = [f"{each.__module__}:{each.__name__}" for each in map(resolve_name, ERRORS)]

    for _ in range(ROUNDS * 300):
        sealed = codec.seal(Envelope.KIND_PUSH, 0, rng.choice(messages))
        stream, reader = mutate.garbled(frame(sealed) * 2), FrameReader()
        cut = rng.randrange(len(stream))
        with suppress(ProtocolError):
            for payload in (*reader.feed(stream[:cut]), *reader.feed(stream[cut:])):
                for each in codec.envelopes(payload):
                    codec.parse(kinds.get(each.type, Error), each.body)

        data = mutate.value(rng.choice(values))
        for each in (data, mutate.value(data), mutate.garbled(data)):
            with suppress(ProtocolError):
                codec.values.decode(each)

        error = Error(classes=rng.sample(known, 2), fields=fields)
        error.errors.add(classes=rng.sample(known, 1), fields=fields)
        with suppress(ProtocolError):
            str(codec.errors.decode(mutate.message(error)))


async def test_no_message_harms_main(tmp_path):
    async with intruded(tmp_path, "recorder:\nmedia_source:\n") as intruder:
        covered = {each.DESCRIPTOR.full_name for each in examples.examples("flow")}
        handled = {*intruder.handlers["push"], *intruder.handlers["call"]}
        assert handled - NOT_FUZZED == covered, "Each handler needs an example"

        for number in range(ROUNDS):
            print(f"Seed {SEED}, round {number}")
            await fuzz(intruder, Random(f"{SEED} {number}"))
        await intruder.assert_restart_works()


async def fuzz(intruder, rng):
    mutate = Mutator(rng, intruder.entry_id, intruder.device_id)
    *_, started = await intruder.send(*examples.world())
    assert isinstance(started, bytes), started
    flow_id = VALUES.decode(Value.FromString(started).value)["flow_id"]

    messages = list(map(mutate.message, examples.examples(flow_id) * 3))
    rng.shuffle(messages)
    whole, lines = examples.lines()
    # Any other line would end the connection.
    lines = [
        each
        for each in map(mutate.value, lines * 10)
        if each.startswith(b"[") and len(each) <= MAX_LINE_BYTES and b"\n" not in each
    ]
    await intruder.send(whole, *lines, *messages)
    await intruder.assert_no_harm()

    exchanges = examples.exchanges()
    rng.shuffle(exchanges)
    script = []
    for answer, question in exchanges:
        script += Answer(answer.to, mutate.message(answer.message)), question
    await intruder.send(*script)
    await intruder.assert_no_harm()

    flows = await intruder.home.ws("config_entries/flow/progress")
    await intruder.send(*(EndFlow(flow_id=each["flow_id"]) for each in flows))
