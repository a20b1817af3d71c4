from contextlib import suppress
from datetime import date
from random import Random

import pytest

from sandbox_protocol import ProtocolError, SandboxError
from sandbox_protocol.limits import MAX_PATCHED_BYTES
from sandbox_protocol.patches import UNCHANGED, PatchReader, PatchWriter
from sandbox_protocol.values import ValueCodec

# Some are equal to each other, and must still be told apart.
VALUES = (None, True, 1, 1.0, 0, -0.0, 2**70, "1", 'é"', date(2030, 1, 2), (1,), b"x")


def send(writer, reader, now):
    whole, patch = sent = writer.write(tuple(now), [*now.values()])
    if whole:
        reader.replace(whole)
    if patch:
        reader.patch(patch)
    return sent


def change(rng, now):
    key = rng.choice("abcde")
    match rng.randrange(12), now.get(key):
        case 0, _:
            now.pop(key, None)
        case 1, _:
            now[key] = rng.choice([[], [[]], {"in": []}, ["long" * 50]]).copy()
        case 2, _ if rng.random() < 0.05:
            now[rng.choice(["$", 7])] = 1
        case 3, _:
            now.pop("$", None), now.pop(7, None)
        case _, [list() as inner, *_] | {"in": inner}:
            inner.append(rng.choice(VALUES))
        case _, list() as items:
            items[-1:] = rng.sample(VALUES, rng.randrange(3))
        case _:
            now[key] = rng.choice(VALUES)


@pytest.mark.parametrize("limit", [0, 300, MAX_PATCHED_BYTES])
def test_the_receiver_has_what_the_sender_has(limit):
    rng, codec, patches = Random(limit), ValueCodec(), 0
    for _ in range(40):
        writer, reader, now = PatchWriter(codec, limit), PatchReader(codec), {}
        for _ in range(100):
            for _ in range(rng.randrange(3)):
                change(rng, now)
            earlier, shown = reader.value, repr(reader.value)

            patches += bool(send(writer, reader, now)[1])

            assert repr(reader.value) == repr(now)
            assert repr(earlier) == shown
            assert reader.size >= len(codec.encode(now))
    assert bool(patches) == bool(limit)


def test_only_what_changed_is_sent():
    codec = ValueCodec()
    pair = PatchWriter(codec, MAX_PATCHED_BYTES), PatchReader(codec)
    now = {"name": "Lamp", "level": 1, "modes": ["a"]}
    send(*pair, now)

    assert send(*pair, now) == UNCHANGED
    assert send(*pair, now | {"level": 2}) == (None, b'{"level":2}')


def test_patches_cannot_grow_a_value_past_the_limit():
    reader = PatchReader(ValueCodec())
    reader.patch(b'{"a":"%b"}' % (b"x" * (MAX_PATCHED_BYTES - 10)))

    with pytest.raises(ProtocolError, match="and its patches are over"):
        reader.patch(b'{"b":1}')
    assert reader.value.keys() == {"a"}


def test_a_garbled_patch_is_refused_or_leaves_a_dictionary(garble):
    rng, codec = Random(2), ValueCodec()
    for _ in range(2000):
        reader = PatchReader(codec)
        reader.replace(b'{"kept":1}')
        with suppress(SandboxError):
            reader.patch(garble(rng, codec.encode({"a": rng.choice(VALUES)})))
        assert reader.value["kept"] == 1
