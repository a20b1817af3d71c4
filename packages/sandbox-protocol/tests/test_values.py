from collections import OrderedDict, deque, namedtuple
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum, IntFlag, StrEnum
from ipaddress import ip_address
import json
from pathlib import Path
import random
import sys
from types import MappingProxyType
from uuid import UUID
from zoneinfo import ZoneInfo

import orjson
import pytest

from sandbox_protocol import EncodeError, ProtocolError
from sandbox_protocol.limits import MAX_VALUE_DEPTH
from sandbox_protocol.values import ValueCodec, class_name

HOME = ZoneInfo("Europe/Amsterdam")


class Mode(StrEnum):
    HEAT = "heat"


class Feature(IntFlag):
    ONE = 1
    FOUR = 4


class Corner(Enum):
    TOP_LEFT = (0, 0)


@dataclass(frozen=True)
class Item:
    name: object
    due: object = None


@pytest.fixture
def codec():
    codec = ValueCodec()
    codec.allow(Mode, Feature, Corner, Item)
    codec.home_zone = lambda: HOME
    return codec


def exact(value):
    """Return a form that is equal only for equal values of the very same types."""
    match value:
        case dict():
            parts = [(exact(key), exact(item)) for key, item in value.items()]
        case list() | tuple():
            parts = [exact(item) for item in value]
        case set() | frozenset():
            parts = sorted(repr(exact(item)) for item in value)
        case Item():
            parts = exact(vars(value))
        case _:
            parts = repr(value)
    return type(value), parts


SCALARS = [
    *(None, True, False, 0, 255, 255.0, -0.0, 1e300, 5e-324),
    *(2**63, 2**64 - 1, 2**64, -(2**63), -(2**63) - 1, 10**400),
    *(float("nan"), float("inf"), float("-inf")),
    *("", "$", '"$"', "255", "é\0\n😀", b"", b"\xff\0"),
    *(date(2026, 2, 28), time(1, 2, 3, 4), time(1, tzinfo=UTC)),
    *(timedelta(days=-1, microseconds=1), timedelta.max),
    datetime.fromisoformat("2026-01-02T03:04:05.000006"),
    datetime(2026, 1, 2, tzinfo=UTC),
    datetime(1, 1, 2, 3, 4, 5, 600, tzinfo=UTC),
    datetime(2026, 1, 2, tzinfo=timezone(timedelta(hours=-3, minutes=-30))),
    datetime(2026, 7, 1, tzinfo=HOME),
    *(Decimal("1.10"), Decimal("-Infinity"), UUID(int=5), Path("/a/b")),
    *(ip_address("192.0.2.1"), ip_address("2001:db8::1")),
    *(Mode.HEAT, Feature(0), Feature.ONE | Feature.FOUR, Corner.TOP_LEFT),
]


def any_key(rng):
    if kind := rng.choice([None, None, None, tuple, frozenset]):
        return kind(rng.sample(SCALARS, 2))
    return rng.choice(SCALARS)


def any_value(rng, depth=4):
    if not depth or rng.random() < 0.2:
        return rng.choice([any_key(rng), rng.getrandbits(70), rng.uniform(-1e9, 1e9)])
    items = [any_value(rng, depth - 1) for _ in range(rng.randint(0, 3))]
    return rng.choice(
        [
            items,
            tuple(items),
            {any_key(rng) for _ in items},
            {any_key(rng): item for item in items},
            {rng.choice("ab$"): item for item in items},
            Item(items),
        ]
    )


@pytest.mark.parametrize(
    "value",
    [
        *SCALARS,
        {"$": ["tuple", [1]]},
        {"$": 1, "a": {"$": None}},
        {"a": 1, Mode.HEAT: 2},
        {Mode.HEAT: {Mode.HEAT: (1,)}, "a": 1, 2: 3},
        {Mode.HEAT: 1, "$": 2},
        {1: "a", "1": "b", None: "c", (1, 2.0): "d"},
        [(), set(), frozenset(), {}, []],
        Item("milk", Item({1}, date(2026, 1, 1))),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_a_value_keeps_its_exact_type(codec, value):
    assert exact(codec.decode(codec.encode(value))) == exact(value)


@pytest.mark.parametrize("seed", range(5))
def test_random_values_keep_their_exact_types(codec, seed):
    rng = random.Random(seed)
    for _ in range(300):
        value = any_value(rng)
        assert exact(codec.decode(codec.encode(value))) == exact(value)


@pytest.mark.parametrize(
    "moment",
    [
        pytest.param(datetime(2026, 10, 25, 2, 30, tzinfo=HOME), id="first 02:30"),
        pytest.param(datetime(2026, 10, 25, 2, 30, tzinfo=HOME, fold=1), id="second"),
        pytest.param(datetime(2026, 3, 29, 2, 30, tzinfo=HOME), id="skipped hour"),
        pytest.param(datetime.min.replace(tzinfo=HOME), id="earliest"),
        pytest.param(datetime.max.replace(tzinfo=HOME), id="latest"),
    ],
)
def test_a_time_at_home_keeps_its_clock_and_zone(codec, moment):
    assert exact(codec.decode(codec.encode(moment))) == exact(moment)


def test_a_time_in_another_zone_keeps_its_offset(codec):
    moment = datetime(2026, 7, 1, tzinfo=ZoneInfo("Asia/Tokyo"))

    assert codec.decode(codec.encode(moment)).tzinfo == timezone(timedelta(hours=9))


def test_a_time_whose_offset_is_not_the_zones_keeps_its_instant(codec):
    data = b'{"$":["datetime",["2026-07-01T12:00:00+00:00","Europe/Amsterdam"]]}'

    assert exact(codec.decode(data)) == exact(datetime(2026, 7, 1, 14, tzinfo=HOME))


@pytest.mark.parametrize(
    ("value", "plain"),
    [
        (Mode.HEAT, "heat"),
        (Feature.ONE | Feature.FOUR, 5),
        (Corner.TOP_LEFT, (0, 0)),
        (Item(Mode.HEAT), {"name": "heat", "due": None}),
        ({Item("milk")}, [{"name": "milk", "due": None}]),
    ],
)
def test_a_class_that_is_not_allowed_arrives_plain(codec, value, plain):
    for sender in (codec, ValueCodec()):
        assert exact(ValueCodec().decode(sender.encode(value))) == exact(plain)


@pytest.mark.parametrize(("tag", "payload"), [("enum", 1), ("record", {"a": 1})])
def test_a_name_from_the_peer_is_never_imported(codec, tag, payload):
    assert codec.decode(orjson.dumps({"$": [tag, ["this:s", payload]]})) == payload
    assert "this" not in sys.modules


class Described:
    def as_dict(self):
        return {"a": (1,)}


@pytest.mark.parametrize(
    ("value", "plain"),
    [
        (OrderedDict(a=1), {"a": 1}),
        (MappingProxyType({"a": 1}), {"a": 1}),
        ({StrEnum("Own", ["HEAT"]).HEAT: 1}, {"heat": 1}),
        (namedtuple("Colour", "hue saturation")(1, 2), (1, 2)),
        (deque([1]), [1]),
        (bytearray(b"a"), b"a"),
        (type("Text", (str,), {"__str__": lambda self: "other"})("a"), "a"),
        (type("Number", (float,), {})(255), 255.0),
        (type("Count", (int,), {})(2**70), 2**70),
        (Described(), {"a": (1,)}),
    ],
)
def test_a_relative_of_a_known_type_arrives_as_that_type(codec, value, plain):
    assert exact(codec.decode(codec.encode(value))) == exact(plain)


def test_an_unknown_object_is_refused_or_becomes_text(codec):
    with pytest.raises(EncodeError, match="type complex cannot be encoded"):
        codec.encode({"a": [1j]})
    assert codec.decode(codec.encode({"a": [1j]}, lenient=True)) == {"a": ["1j"]}


class Faulty:
    def as_dict(self):
        raise RuntimeError("not connected")


@pytest.mark.parametrize(
    "value", ["\ud800", {"\ud800": 1}, Faulty()], ids=["text", "key", "object"]
)
def test_what_cannot_be_written_is_an_encode_error(codec, value):
    with pytest.raises(EncodeError, match="cannot be encoded"):
        codec.encode(value)


WRAPPERS = {
    "list": lambda value: [value],
    "tuple": lambda value: (value,),
    "dict": lambda value: {"a": value},
    "keyed": lambda value: {Mode.HEAT: value},
    "record": Item,
}


def nested(wrap, depth):
    return wrap(nested(wrap, depth - 1)) if depth else 0


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
def test_the_depth_limit_is_the_same_on_both_sides(codec, wrap):
    deepest = [nested(wrap, MAX_VALUE_DEPTH - 1)]
    data = codec.encode(deepest)

    assert codec.decode(data) == deepest
    with pytest.raises(EncodeError, match="nested more than 64 deep"):
        codec.encode([deepest])
    with pytest.raises(ProtocolError, match="nested more than 64 deep"):
        codec.decode(b"[%s]" % data)
    assert codec.encode_after((), deepest[0]) == data
    with pytest.raises(EncodeError, match="nested more than 64 deep"):
        codec.encode_after((), deepest)


def test_a_value_after_plain_items_keeps_its_type(codec):
    data = codec.encode_after(("a", [1, 2]), {"rgb": (1, 2, 2**70), "big": 2**70})

    assert codec.decode(data) == ["a", [1, 2], {"rgb": (1, 2, 2**70), "big": 2**70}]
    with pytest.raises(EncodeError, match="cannot be encoded"):
        codec.encode_after(("\ud800",), None)


def test_a_value_that_contains_itself_is_refused(codec):
    loop = []
    loop.append(loop)

    with pytest.raises(EncodeError, match="nested"):
        codec.encode(loop)


@pytest.mark.parametrize(
    "data",
    [
        b"{",
        b"\xff",
        b"[" * 5000 + b"]" * 5000,
        b'{"$":1}',
        b'{"$":["pickle",""]}',
        b'{"$":["bytes","!"]}',
        b'{"$":["timedelta",[1e99]]}',
        b'{"$":["dict",[[[],1]]]}',
        b'{"$":["keyed",[[null,null],{"a":1}]]}',
        b'{"$":["keyed",[[[]],{"a":1}]]}',
        b'{"$":["keyed",[[null],["a"]]]}',
        orjson.dumps({"$": ["enum", [class_name(Mode), "cool"]]}),
        orjson.dumps({"$": ["record", [class_name(Item), {"name": 1}]]}),
    ],
    ids=lambda data: ascii(data[:30]),
)
def test_a_garbled_value_is_refused(codec, data):
    with pytest.raises(ProtocolError, match="Garbled value"):
        codec.decode(data)


def test_garbled_bytes_raise_only_protocol_errors(codec, garble):
    rng, refused = random.Random(1), 0
    for _ in range(3000):
        try:
            codec.decode(garble(rng, codec.encode(any_value(rng, 2))))
        except ProtocolError:
            refused += 1

    assert 0 < refused < 3000


def test_any_payload_under_any_tag_raises_only_protocol_errors(codec):
    rng, refused = random.Random(1), 0
    tags = """bytes date datetime decimal dict enum float frozenset int ip keyed member
        named path record set time timedelta tuple uuid"""
    words = [class_name(cls) for cls in (Mode, Feature, Corner, Item)]
    words += [HOME.key, "0001-01-01T00:00+14:00", "2026-01-01", "sNaN", "", "\0"]

    def junk(depth):
        parts = [junk(depth - 1) for _ in range(rng.randint(0, 2) if depth else 0)]
        return rng.choice(
            [
                rng.choice([None, True, -1, 2**63, 1e308, *words]),
                parts,
                [rng.choice(words), *parts],
                dict(zip(("name", "due"), parts, strict=False)),
                {"$": [rng.choice(tags.split()), parts]},
            ]
        )

    for _ in range(10_000):
        try:
            codec.decode(orjson.dumps({"$": [rng.choice(tags.split()), junk(2)]}))
        except ProtocolError:
            refused += 1

    assert 0 < refused < 10_000


def test_an_unset_field_is_none_or_an_empty_dictionary(codec):
    assert codec.decode(b"") is None
    assert codec.decode_dict(b"") == {}
    with pytest.raises(ProtocolError, match="Expected a dictionary, got list"):
        codec.decode_dict(b"[]")


@pytest.mark.parametrize("tag", ["set", "frozenset", "dict"])
def test_keys_that_collide_are_refused(tag):
    def written(count):
        keys = [{"$": ["int", hex(n * (2**61 - 1))]} for n in range(count)]
        items = [[key, 0] for key in keys] if tag == "dict" else keys
        return json.dumps({"$": [tag, items]}).encode()

    assert len(ValueCodec().decode(written(64))) == 64
    with pytest.raises(ProtocolError, match="over 64 keys have one hash"):
        ValueCodec().decode(written(65))


def test_only_so_many_combinations_of_flags_are_kept(monkeypatch):
    monkeypatch.setattr("sandbox_protocol.values.reading._flag_combinations", set())
    monkeypatch.setattr("sandbox_protocol.values.reading.MAX_FLAG_COMBINATIONS", 2)
    codec, flags = ValueCodec(), IntFlag("Flags", "A B C")
    codec.allow(flags)

    arrived = codec.decode(codec.encode([flags(3), flags(5), flags(6), flags(3)]))

    assert arrived == [3, 5, 6, 3]
    assert list(map(type, arrived)) == [flags, flags, int, flags]


@pytest.mark.parametrize("value", [[[]] * 101, [0] * 802], ids=["lists", "items"])
def test_a_value_of_too_many_parts_is_refused(value):
    codec = ValueCodec()
    codec.max_parts = 100

    with pytest.raises(ProtocolError, match="over the limit of 100"):
        codec.decode(codec.encode(value))
    assert codec.decode_any_size(codec.encode(value)) == value
    assert codec.decode(codec.encode(["x" * 1000] * 50)) == ["x" * 1000] * 50
