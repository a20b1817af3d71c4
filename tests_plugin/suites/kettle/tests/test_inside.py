"""Tests that look at the sandbox itself."""

import sys

from custom_components.kettle.sensor import Water
from homeassistant.helpers.entity_platform import async_get_platforms
import pytest


@pytest.fixture
def lane(request):
    return request.config.getoption("--sandbox-lane", None)


async def test_where_it_runs(set_up, where, lane):
    await set_up()
    places = {None: "main", "in-process": "another instance"}
    assert await where() == places.get(lane, "another process")
    assert any(name.startswith("sandbox_host") for name in sys.modules) == bool(lane)


async def test_host_is_lent_nothing(hass, set_up, lane):
    if lane is None:
        pytest.skip("There is no host")
    entry = await set_up()
    assert entry.runtime_data is hass.data["kettle"]

    look = """(
        hasattr(entry, "runtime_data"),
        "kettle" in hass.data,
        isinstance(hass.data["sensor"].get_entity("sensor.water"), Water),
    )"""
    names = {"hass": hass, "entry": entry, "Water": Water}
    for module, sees in (
        (__name__, True),
        ("sandbox_host.session.bridge", False),
        ("homeassistant.helpers.service", False),
    ):
        assert eval(look, {"__name__": module, **names}) == (sees,) * 3  # noqa: S307

    # Nor has lending left anything where main keeps its own.
    assert "runtime_data" not in vars(entry)
    assert "kettle" not in list(hass.data)
    (platform,) = async_get_platforms(hass, "kettle")
    assert [isinstance(each, Water) for each in platform.entities.values()] == [False]
