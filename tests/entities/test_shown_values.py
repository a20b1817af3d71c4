"""What becomes of odd values on their way to main, by Home Assistant's JSON writer."""

from collections import UserString, namedtuple
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from datetime import UTC, date, time, timedelta
from decimal import Decimal
from enum import Enum, Flag, IntEnum, StrEnum
from fractions import Fraction
from ipaddress import ip_address
from pathlib import Path
from random import Random
import re
import sys
from uuid import UUID

from homeassistant.components.media_player import BrowseMedia
from homeassistant.const import Platform
from homeassistant.helpers.json import json_bytes, json_bytes_sorted, json_fragment
from jinja2.sandbox import ImmutableSandboxedEnvironment
import numpy as np
import orjson
import pytest

from sandbox_protocol import ProtocolError
from sandbox_protocol.limits import MAX_RECORD_BYTES, MAX_RECORD_PARTS
from sandbox_protocol.records import acceptable, fitted
from sandbox_protocol.values import ValueCodec, class_name

CODEC = ValueCodec()
CODEC.allow(Platform, BrowseMedia)

Point = namedtuple("Point", "x count")
Mode = StrEnum("Mode", ["HEAT"])
Level = IntEnum("Level", ["LOW"])
Mixed = Enum("Mixed", {"HEAT": "heat"}, type=str)
Ratio = Enum("Ratio", {"HALF": 0.5}, type=float)
Door = Flag("Door", ["FRONT", "BACK"])


class Bin(Enum):
    PAPER = ("blue", 14)

    def __init__(self, colour, days):
        self.colour = colour

    @property
    def next(self):
        return self

    @property
    def broken(self):
        raise RuntimeError


@dataclass
class Reading:
    value: object
    _hidden: int = 0


class Cached:
    json_fragment = json_fragment(b'{"$":[1]}')


class Faulty:
    def as_dict(self):
        raise RuntimeError

    def __str__(self):
        raise RuntimeError


def arrived(value):
    return CODEC.shown.decode(CODEC.encode(value, lenient=True))


def in_api(value):
    return orjson.loads(json_bytes(value))


def cycle():
    nodes = [[] for _ in range(30)]
    for node in nodes:
        node.extend(nodes)
    return nodes[0]


def nested(wrap, depth):
    return wrap(nested(wrap, depth - 1)) if depth else 0


TAKEN_BY_THE_API = [
    *(Point(1, Point(2, 3)), Mode.HEAT, Level.LOW, Mixed.HEAT, Ratio.HALF, Bin.PAPER),
    *(Door.FRONT | Door.BACK, Door(0), Platform.LIGHT, Reading(1), Cached()),
    *(json_fragment('[1,"a"]'), np.float64(0.5), np.str_("a"), float("nan"), {1}),
    *(Path("/a"), UUID(int=1), date(2030, 1, 2), time(1), 2**64 - 1),
    {Level.LOW: 1, Door.BACK: 2, None: 3, date(2030, 1, 2): 4, Mode.HEAT: 5},
]
REFUSED_BY_THE_API = [
    (Decimal("0.25"), "0.25"),
    (Decimal("sNaN"), "sNaN"),
    ("cut \ud83d", "cut \ufffd"),
    ("\ud83d\ude00", "😀"),
    ({chr(0xD800): 1, chr(0xD801): 2}, {"\\ud800": 1, "\\ud801": 2}),
    ({(1, 2): 1, Decimal(1): 2, 2**70: 3}, {"(1, 2)": 1, "1": 2, str(2**70): 3}),
    (re.compile("a+"), "re.compile('a+')"),
    (2**64, str(2**64)),
    (1 << 20_000, hex(1 << 20_000)),
    (b"\xff", "b'\\xff'"),
    (timedelta(hours=1), "1:00:00"),
    (time(1, tzinfo=UTC), "01:00:00+00:00"),
    (ip_address("192.0.2.1"), "192.0.2.1"),
    (ip_address("fe80::1%1"), "fe80::1%1"),
    (frozenset("a"), ["a"]),
    (np.int64(3), 3),
    (np.float32(0.1), 0.1),
    (np.bool_(True), True),
    (np.array(2), 2),
    (np.array([[1, 2]]), [[1, 2]]),
    (np.datetime64("2030-01-02"), "2030-01-02"),
    (Fraction(1, 3), "1/3"),
    (range(10**12), "range(0, 1000000000000)"),
    (UserString("ab"), "ab"),
    (Reading, str(Reading)),
    (Reading(Faulty()), {"value": "<Faulty>"}),
    (Enum("Price", {"LOW": Decimal(1)}).LOW, "1"),
]


@pytest.mark.parametrize("value", TAKEN_BY_THE_API, ids=lambda v: type(v).__name__)
def test_a_value_arrives_as_the_api_would_show_it(value):
    assert in_api(arrived(value)) == in_api(value)
    assert in_api(arrived(arrived(value))) == in_api(value)


@pytest.mark.parametrize(
    ("value", "shown"), REFUSED_BY_THE_API, ids=lambda v: type(v).__name__
)
def test_any_other_value_arrives_as_its_data_or_as_text(value, shown):
    assert in_api(arrived({"odd": value, "plain": 1})) == {"odd": shown, "plain": 1}


@pytest.mark.parametrize(
    "value",
    [cycle(), nested(lambda v: [v], 200), nested(lambda v: {1: v}, 200)],
    ids=["cycle", "lists", "dictionaries"],
)
def test_a_value_without_end_is_cut_short(value):
    shown = in_api(arrived({"odd": value, "plain": 1}))

    assert shown["odd"]
    assert shown["plain"] == 1


@pytest.mark.parametrize(
    ("value", "template"),
    [
        (Point(1, 2), "{{ v.x }} {{ v.count }} {{ v[0] }} {{ v == (1, 2) }}"),
        *(
            (each, "{{ [v] }} {{ v.name }} {{ v.value }} {{ v == v.value }}")
            for each in (Mode.HEAT, Level.LOW, Mixed.HEAT, Ratio.HALF, Door.BACK)
        ),
        (Bin.PAPER, "{{ v.name }} {{ v.value[1] }} {{ v.colour }}"),
        (Level.LOW, "{{ v + 1 }}"),
        (Mode.HEAT, "{{ v in {'heat': 1} }} {{ v.upper() }}"),
        (Decimal("0.10"), "{{ v * 2 }}"),
        (timedelta(days=1), "{{ v.total_seconds() }}"),
        (b"ab", "{{ v.hex() }}"),
    ],
    ids=str,
)
def test_a_template_sees_what_it_would_without_a_sandbox(value, template):
    render = ImmutableSandboxedEnvironment().from_string("{{ v }} " + template).render

    for there in (arrived(value), deepcopy(arrived(value))):
        assert there == arrived(value)
        assert str(there) == str(value)
    assert render(v=arrived(value)) == render(v=value)


def test_a_response_keeps_its_records():
    media = BrowseMedia(
        media_class="app",
        media_content_id=Decimal(1),
        media_content_type="",
        title="",
        can_play=True,
        can_expand=False,
    )

    shown = in_api(CODEC.responses.decode(CODEC.encode(media, lenient=True)))

    assert shown == in_api(media.as_dict() | {"media_content_id": "1"})


def test_code_gets_plain_values():
    data = CODEC.encode([Point(1, 2), Mixed.HEAT, b"a"], lenient=True)

    for each in (data, CODEC.encode(CODEC.shown.decode(data))):
        assert list(map(type, CODEC.decode(each))) == [tuple, str, bytes]


@pytest.mark.parametrize("seed", range(3))
def test_odd_values_in_any_shape_cost_no_other(seed):
    rng = Random(seed)
    leaves = [*TAKEN_BY_THE_API, *(each for each, _ in REFUSED_BY_THE_API), object()]

    def shape(depth):
        if not depth:
            return rng.choice(leaves)
        a, b = shape(rng.randrange(depth)), shape(depth - 1)
        shapes = [[a, b], (a, b), Point(a, b), Reading(a), {"$": a, "b": b}]
        with suppress(TypeError):
            shapes += {a: b}, {a}, frozenset([a])
        return rng.choice(shapes)

    for _ in range(500):
        data, cut = fitted(CODEC, {"before": 1, "odd": shape(4), "after": 2})
        shown = in_api(CODEC.shown.decode_dict(data))
        assert (shown["before"], shown["after"], cut) == (1, 2, None)


@pytest.mark.parametrize("seed", range(3))
def test_nothing_that_a_peer_sends_is_beyond_the_api(seed):
    rng, taken = Random(seed), set()
    atoms = [None, True, -1, 2**64 - 1, 1e308, "", "\0", "light", "this:s", "x as_dict"]
    atoms += ["as_dict", "json_fragment", "_value_", "__class__", "value"]
    texts = {
        "bytes": ["/w=="],
        "date": ["0001-01-01"],
        "decimal": ["sNaN", "1e999999", [0, [1], 5]],
        "datetime": [["0001-01-01T00:00+23:59:59.5", None]],
        "float": ["nan"],
        "int": ["0x1", "f" * 17, "-" + "f" * 5000],
        "ip": [1, "::1"],
        "path": ["\0"],
        "time": ["01:00Z", "01:00"],
        "timedelta": [[1]],
        "uuid": ["0" * 32],
    }
    names = [class_name(Platform), class_name(BrowseMedia), "this:s"]

    def junk(depth):
        if not depth:
            tag = rng.choice([*texts])
            return rng.choice([rng.choice(atoms), {"$": [tag, rng.choice(texts[tag])]}])
        a, b, word, name = (
            *(junk(rng.randrange(depth)) for _ in "ab"),
            *map(rng.choice, (atoms, names)),
        )
        payloads = {
            "dict": [[a, b]],
            "enum": [name, a],
            "keyed": [[name, None], {"light": a, "b": b}],
            "member": [name, a, word, "", rng.random() < 0.5, rng.choice(atoms), b],
            "named": ["", word, a, b],
            "record": [name, dict.fromkeys(CODEC.fields[BrowseMedia], a)],
            **dict.fromkeys(("set", "frozenset", "tuple"), (a, b)),
        }
        return {"$": rng.choice([*payloads.items()])}

    for _ in range(3000):
        data = orjson.dumps(sent := junk(3))
        with suppress(ProtocolError):
            value = CODEC.shown.decode(data)
            assert json_bytes(value)
            assert json_bytes_sorted(value)
            assert isinstance(value == CODEC.shown.decode(data), bool)
            taken.add(sent["$"][0])

    assert len(taken) == 9
    assert "this" not in sys.modules


@pytest.mark.parametrize(
    "large", ["x" * MAX_RECORD_BYTES, [[]] * MAX_RECORD_PARTS], ids=["bytes", "parts"]
)
def test_only_what_is_too_large_is_left_out(large):
    half = large[: len(large) // 2]
    data, cut = fitted(CODEC, {"a": 1, "large": large, "half": half, 2: 3})

    assert CODEC.decode(acceptable(data)) == {"a": 1, "half": half, 2: 3}
    assert cut.endswith("It arrives without: large")
