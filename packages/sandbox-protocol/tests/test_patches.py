from contextlib import suppress
from datetime import date
import math
from random import Random

import orjson
import pytest

from sandbox_protocol import ProtocolError, SandboxError
from sandbox_protocol.dict_patches import PatchReader, PatchWriter
from sandbox_protocol.limits import MAX_LINE_BYTES, MAX_PATCHED_BYTES, MAX_RECORD_BYTES
from sandbox_protocol.values import ValueCodec

# Some are equal to each other, and must still be told apart.
VALUES = (
    *(None, True, 1, 1.0, 0, 0.0, -0.0, 2.5, math.nan, 2**70, "1", 'é"\n', b"x"),
    *(date(2030, 1, 2), (1,), (True,), ("a",), frozenset("a")),
)


def send(writer, reader, now):
    """Return the patch that crossed, or None if it took the whole dictionary."""
    if (patch := writer.patch(tuple(now), now.values())) is not None:
        with suppress(orjson.JSONEncodeError):
            if len(line := orjson.dumps([patch])) <= MAX_LINE_BYTES:
                reader.patch(orjson.loads(line)[0], line)
                return patch
    if whole := writer.whole(tuple(now), now.values()):
        reader.replace(whole)
    return None


def change(rng, now):
    key = rng.choice("abcde")
    match rng.randrange(12), now.get(key):
        case 0, _:
            now.pop(key, None)
        case 1, _:
            now[key] = rng.choice([[], [[]], {"in": []}, ["a"], ["long" * 300]]).copy()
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


def test_the_receiver_has_what_the_sender_has():
    rng, codec, patches = Random(1), ValueCodec(), 0
    for _ in range(100):
        writer, reader, now = (
            PatchWriter(codec, pytest.fail),
            PatchReader(codec.exact),
            {},
        )
        for _ in range(100):
            for _ in range(rng.randrange(3)):
                change(rng, now)
            earlier, shown = reader.value, repr(reader.value)

            patches += bool(send(writer, reader, now))

            assert repr(reader.value) == repr(now)
            assert repr(earlier) == shown
            assert reader.size >= len(codec.encode(now))
    assert patches > 1000


def test_only_what_changed_is_sent():
    codec = ValueCodec()
    pair = PatchWriter(codec, pytest.fail), PatchReader(codec.exact)

    def fresh():
        return {"level": int("999"), "modes": ["a"], "day": date(2030, 1, 2), "at": 0.0}

    assert send(*pair, fresh()) is None
    assert send(*pair, fresh()) == {}
    assert send(*pair, fresh() | {"level": 2}) == {"level": 2}


@pytest.mark.parametrize("count", [90, 97, 200])
def test_no_patch_of_a_writer_is_too_much_for_a_reader(count):
    codec = ValueCodec()
    writer, reader = PatchWriter(codec, pytest.fail), PatchReader(codec.exact)
    now = dict.fromkeys(map(str, range(count)), "")

    for key in now:
        now[key] = "x" * (MAX_LINE_BYTES - 12)
        send(writer, reader, now)

    assert reader.value == now


def test_patches_cannot_grow_a_value_past_the_limit():
    reader = PatchReader(ValueCodec().exact)
    reader.replace(orjson.dumps(dict.fromkeys(map(str, range(100)))))

    with pytest.raises(ProtocolError, match="and its patches may be over"):
        reader.patch({"1": "x"}, bytes(MAX_PATCHED_BYTES // 100))
    with pytest.raises(ProtocolError, match="keys that were sent before"):
        reader.patch({"new": 1}, bytes(10))
    assert set(reader.value.values()) == {None}


def test_a_garbled_patch_is_refused_or_keeps_the_keys(garble):
    rng, codec = Random(2), ValueCodec()
    for _ in range(2000):
        reader = PatchReader(codec.exact)
        reader.replace(b'{"a":1,"kept":1}')
        line = garble(rng, codec.encode({"a": rng.choice(VALUES)}))
        with suppress(SandboxError, orjson.JSONDecodeError):
            reader.patch(orjson.loads(line), line)
        assert [*reader.value] == ["a", "kept"]


def test_a_value_that_is_too_large_is_left_out_until_it_fits():
    codec, cuts = ValueCodec(), []
    pair = _, reader = PatchWriter(codec, cuts.append), PatchReader(codec.shown)

    for level in (1, 2):
        send(*pair, {"guide": "x" * MAX_RECORD_BYTES, "level": level})
        assert reader.value == {"level": level}
    send(*pair, {"guide": "x", "level": 2})

    assert reader.value == {"guide": "x", "level": 2}
    assert [each.endswith("It arrives without: guide") for each in cuts] == [True] * 2


def test_what_the_recorder_sorts_by_is_text():
    codec = ValueCodec()
    pair = _, reader = PatchWriter(codec, pytest.fail), PatchReader(codec.shown)

    assert send(*pair, {"state_class": ["a"], "device_class": None}) is None
    assert send(*pair, {"state_class": ["a"], "device_class": {}})

    assert reader.value == {"state_class": "['a']", "device_class": "{}"}
