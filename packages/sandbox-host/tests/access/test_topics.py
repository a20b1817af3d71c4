"""Topic filters, held against the MQTT library's own matcher."""

from itertools import product
import random
from types import SimpleNamespace

from homeassistant.components.mqtt import valid_subscribe_topic
from paho.mqtt.client import topic_matches_sub
import probatio
import pytest

from sandbox_host.access.grants import topics

NAMES = ("a", "b", "", "$SYS")
TOPICS = [
    topic
    for depth in range(1, 5)
    for levels in product((*NAMES, "other"), repeat=depth)
    if (topic := "/".join(levels))
]


def some_filters(seed, count):
    rng = random.Random(seed)
    while count:
        levels = rng.choices((*NAMES, "+", "+"), k=rng.randrange(4))
        if value := "/".join([*levels, "#"] if rng.random() < 0.4 else levels):
            count -= 1
            yield value


@pytest.fixture(scope="module")
def matched():
    known = {}

    def look_up(value):
        if value not in known:
            known[value] = {each for each in TOPICS if topic_matches_sub(value, each)}
        return known[value]

    return look_up


def test_an_overlap_matches_just_what_both_do(matched):
    for first, second in product(some_filters(1, 40), some_filters(2, 40)):
        common = topics.overlap(first, second)
        found = matched(topics.check_filter(common)) if common else set()
        assert found == matched(first) & matched(second), (first, second)
        if topics.contains(first, second):
            assert matched(second) <= matched(first), (first, second)


def test_a_filter_contains_just_the_topics_that_it_matches(matched):
    for value in some_filters(3, 40):
        assert {e for e in TOPICS if topics.contains(value, e)} == matched(value), value


def test_the_parts_are_what_is_wanted_and_granted(matched):
    for seed, wanted in enumerate(some_filters(4, 100)):
        granted = set(some_filters(seed, 3))
        parts = topics.granted_parts(granted, wanted)
        allowed = set().union(*map(matched, granted))
        assert set().union(*map(matched, parts)) == matched(wanted) & allowed


@pytest.mark.parametrize(
    ("granted", "wanted", "expected"),
    [
        ("#", "a/+/#", True),
        ("a/#", "a", True),
        ("a/+", "a/+", True),
        ("+/#", "#", True),
        ("a/+", "a/#", False),
        ("a/b", "a/+", False),
        ("#", "$SYS/uptime", False),
        ("+/uptime", "$SYS/uptime", False),
        ("$SYS/#", "$SYS/uptime", True),
    ],
)
def test_containment(granted, wanted, expected):
    assert topics.covers({granted}, wanted) is expected


def test_a_filter_is_valid_where_home_assistant_says_so():
    rng = random.Random(5)
    for _ in range(3000):
        value = "".join(
            rng.choices("ab///++#é\0\x85\ufdd0\U0001ffff", k=rng.randrange(5))
        )
        try:
            valid_subscribe_topic(value)
        except probatio.Invalid:
            with pytest.raises(ValueError, match=r"topic|level"):
                topics.check_filter(value)
        else:
            assert topics.check_filter(value) == value


@pytest.mark.parametrize(
    ("value", "cause"),
    [("$share/group/a", "shared"), ("a" * 1025, "characters"), ("/" * 64, "levels")],
)
def test_what_would_harm_other_clients_is_refused(value, cause):
    with pytest.raises(ValueError, match=cause):
        topics.check_filter(value)


@pytest.mark.parametrize(
    ("granted", "topic", "expected"),
    [
        ("#", "plug/set", True),
        ("#", "my/home/status", False),
        ("my/#", "my/home/sensor/a/state", False),
        ("my/home/#", "my/home/sensor/a/state", True),
        ("#", "my/home/sensor/a/config", False),
        ("my/home/#", "my/home/sensor/a/config", False),
        ("my/home/sensor/+/config", "my/home/sensor/a/config", False),
        ("my/home/sensor/a/config", "my/home/sensor/a/config", True),
    ],
)
def test_no_wildcard_lets_main_make_entities(granted, topic, expected):
    entry = SimpleNamespace(data={}, options={"discovery_prefix": "my/home"})
    entries = SimpleNamespace(async_entries=lambda domain: [entry])
    hass = SimpleNamespace(config_entries=entries)

    assert topics.PUBLISH_RULE.covers(hass, {granted}, topic) is expected
