from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from sandbox_testing._masking import Masker

NOON = datetime(2026, 7, 1, 12, tzinfo=UTC).timestamp()
ENTRY = "01JZ2V6K8Q3N5R7T9W1X3Y5Z7A"
DEVICE = "f" * 32
OTHER_DEVICE = "a" * 32
SECRET = "5e" * 32


def mask(value):
    zone = ZoneInfo("America/Denver")
    return Masker(Path("/homes/plain"), 40123, zone, NOON, NOON + 20).mask(value)


def test_equal_ids_stay_equal_and_others_stay_apart():
    assert mask([ENTRY, DEVICE, f"{ENTRY}_power", {DEVICE: OTHER_DEVICE}]) == [
        "<id:1>",
        "<id:2>",
        "<id:1>_power",
        {"<id:2>": "<id:3>"},
    ]


def test_numbers_depend_on_neither_key_order_nor_the_ids_themselves():
    assert mask({"a": ENTRY, "b": DEVICE}) == mask({"b": ENTRY, "a": DEVICE})
    assert mask({DEVICE: 1, OTHER_DEVICE: 2}) == mask({OTHER_DEVICE: 1, DEVICE: 2})


def test_a_context_keeps_its_user_and_whether_it_has_a_parent():
    contexts = [
        {"id": ENTRY, "parent_id": None, "user_id": DEVICE},
        {"id": ENTRY, "parent_id": ENTRY, "user_id": None},
    ]
    assert mask(contexts) == [
        {"id": "<context>", "parent_id": None, "user_id": "<id:1>"},
        {"id": "<context>", "parent_id": "<context>", "user_id": None},
    ]


@pytest.mark.parametrize(
    ("value", "masked"),
    [
        (NOON + 5.5, "<now:float>"),
        (int(NOON), "<now:int>"),
        ("2026-07-01T12:00:03.123456+00:00", "<now+00:00>"),
        ("2026-07-01T06:00:03-06:00", "<now+local>"),
        ("2026-07-01T14:00:03+02:00", "<now+02:00>"),
        ("since 2026-07-01 06:00:03.", "since <now>."),
        ({"access_token": SECRET}, {"access_token": "<token>"}),
        (f"/proxy?token={SECRET}&cache=1", "/proxy?token=<token>&cache=1"),
        ("/media?authSig=eyJhbGci.eyJpc3Mi.c2ln", "/media?authSig=<token>"),
        ("http://127.0.0.1:40123/api", "http://127.0.0.1:<port>/api"),
        ({"server_port": 40123}, {"server_port": "<port>"}),
        ("/homes/plain/www", "<config>/www"),
        ("123e4567-e89b-42d3-a456-426614174000", "<id:1>"),
        ((DEVICE, {DEVICE}), ("<id:1>", {"<id:1>"})),
        ({NOON: "a", NOON + 1: "b"}, {"<now:float>": "a", "<now:float>'": "b"}),
    ],
)
def test_what_is_random_is_masked(value, masked):
    assert mask(value) == masked


@pytest.mark.parametrize(
    "value",
    [
        True,
        1.0,
        40123,
        NOON + 3600,
        "2026-07-01T13:00:00+00:00",
        "2026-07-01 12:00:03",
        "2026-13-45T12:00:00",
        SECRET,
        {"access_token": "chosen by the test"},
        "http://127.0.0.1:8123",
        "sensor.abcdefghjkmnpqrstvwxyzabcd",
    ],
)
def test_what_could_be_a_real_difference_is_kept(value):
    assert repr(mask(value)) == repr(value)
