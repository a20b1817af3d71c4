"""Measures how main's time and memory grow, and what a refusal costs.

Run it with `scripts/measure-growth`.
"""

import asyncio
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
import time
import tracemalloc

from sandbox_host.model import limits
from sandbox_protocol import ProtocolError
from sandbox_protocol.limits import CHUNK_BYTES, MAX_FRAME_BYTES
from sandbox_protocol.messages.channel_pb2 import Envelope, Value
from sandbox_protocol.messages.entities.entities_pb2 import WriteState
from sandbox_protocol.messages.storage.storage_pb2 import SaveStore
from sandbox_protocol.tables.classes import home_assistant_codec
from sandbox_protocol.wire.framing import FrameReader, frame

from . import examples
from .child import intruded

CODEC = home_assistant_codec(resolve_name)
KIB = 1024


def read_frames(stream):
    reader = FrameReader()
    for start in range(0, len(stream), CHUNK_BYTES):
        for payload in reader.feed(stream[start : start + CHUNK_BYTES]):
            for each in CODEC.envelopes(payload):
                CODEC.parse(Value, each.body)


def framed(size):
    return frame(CODEC.seal(Envelope.KIND_PUSH, 0, Value(value=bytes(size))))


def items(count):
    return examples.value([{"name": "a", "at": (1, 2.5)}] * count)


# The usual size, what makes the input of a size, and what reads it.
DECODERS = {
    "Small frames": (10_000, lambda count: framed(100) * count, read_frames),
    "KiB in one frame": (1600, lambda size: framed(size * KIB), read_frames),
    "Items in one value": (10_000, items, CODEC.values.decode),
    "Items in one set": (
        10_000,
        lambda count: examples.value(set(range(count))),
        CODEC.values.decode,
    ),
}
DECODER_REFUSALS = {
    "A frame over 16 MiB": (lambda: b"\xff" * 4, read_frames),
    "4 million envelopes in a frame": (
        lambda: frame(b"\n\x02\x08\x05" * (MAX_FRAME_BYTES // 4)),
        read_frames,
    ),
    "A value nested 65 deep": (lambda: b"[" * 65 + b"]" * 65, CODEC.values.decode),
    "A value nested a million deep": (lambda: b"[" * 10**6, CODEC.values.decode),
    "A set of 20,000 colliding numbers": (
        lambda: examples.value(tuple(n * (2**61 - 1) for n in range(20_000))).replace(
            b"tuple", b"set"
        ),
        CODEC.values.decode,
    ),
}
# The usual count, and what makes each message from a number.
MESSAGES = {
    "Store writes, of 1 KiB to new keys": (
        180,
        lambda n: SaveStore(key=f"own_{n}", content=bytes(KIB)),
    ),
    "Issues": (90, lambda n: examples.issue(f"own_{n}")),
    "Routes": (90, lambda n: examples.route(f"/api/intruder/own_{n}")),
    "Actions": (180, lambda n: examples.action(f"own_{n}")),
    # These come last, since main saves the registries whole some seconds later.
    "Devices": (300, lambda n: examples.device(f"{n:032x}")),
    "Rows": (300, lambda n: examples.row(f"own_{n}")),
    "Entities": (300, lambda n: examples.entity(n, unique_id=f"own_{n}")),
    "States": (300, lambda n: WriteState(handle=n, state="on", attributes=b'{"a":1}')),
}
COUNT_LIMITS = {
    "Store writes, of 1 KiB to new keys": limits.MAX_STORES_PER_GROUP,
    "Issues": limits.MAX_NOTICES,
    "Routes": limits.MAX_WEB_NAMES,
    "Actions": limits.MAX_ACTIONS,
    "Devices": limits.MAX_DEVICES,
}
REFUSALS = 200


def best_time(read, data):
    def once():
        start = time.process_time()
        with suppress(ProtocolError):
            read(data)
        return time.process_time() - start

    return min(once() for _ in range(5))


def peak_memory(read, data):
    tracemalloc.start()
    read(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


async def cost_on_main(intruder, messages, trace=False):
    """Return main's seconds of CPU for the messages, or its peak of new memory."""
    intruder.load(messages)
    start = await intruder.ask("usage", trace=trace)
    await intruder.play()
    end = await intruder.ask("usage")
    return end["peak"] - start["now"] if trace else end["before"] - start["after"]


async def measure_main(trace):
    """Return the two costs of each kind of message, and those of refusals."""
    costs, refusals = {}, {}
    with TemporaryDirectory() as folder:
        async with intruded(Path(folder)) as intruder:
            await intruder.send(examples.entry(), examples.entity(10**6))
            for name, (usual, make) in MESSAGES.items():
                costs[name] = [
                    await cost_on_main(intruder, map(make, numbers), trace)
                    for numbers in (range(usual), range(usual, 11 * usual))
                ]
            for name, limit in {} if trace else COUNT_LIMITS.items():
                usual, make = MESSAGES[name]
                await intruder.send(*map(make, range(11 * usual, limit)))
                beyond = map(make, range(limit, limit + REFUSALS))
                refusals[name] = await cost_on_main(intruder, beyond) / REFUSALS
    return costs, refusals


def print_row(name, usual, seconds, memory):
    cells = [
        f"{small * unit:,.1f} | {large * unit:,.1f} | {large / small:.1f}"
        for (small, large), unit in ((seconds, 1000), (memory, 1 / KIB))
    ]
    print(f"| {name} | {usual:,} | {' | '.join(cells)} |")


async def main():
    print(
        "| Path | Usual | ms | At 10 times | Ratio | Peak KiB | At 10 times | Ratio |"
    )
    print("| ---", *["| ---:"] * 7, "|")
    for name, (usual, make, read) in DECODERS.items():
        inputs = make(usual), make(10 * usual)
        seconds = [best_time(read, each) for each in inputs]
        print_row(name, usual, seconds, [peak_memory(read, each) for each in inputs])
    seconds, refusals = await measure_main(trace=False)
    memory, _ = await measure_main(trace=True)
    for name, (usual, _) in MESSAGES.items():
        print_row(name, usual, seconds[name], memory[name])

    print("\n| Refusal | ms |\n| --- | ---: |")
    for name, (make, read) in DECODER_REFUSALS.items():
        print(f"| {name} | {best_time(read, make()) * 1000:.2f} |")
    for name, each in refusals.items():
        print(f"| {name}: one beyond {COUNT_LIMITS[name]:,} | {each * 1000:.2f} |")


if __name__ == "__main__":
    asyncio.run(main())
