"""Tests that end in each of the ways that are counted."""

from custom_components.kettle.device import read_water
import pytest


@pytest.fixture
def follow(hass, set_up, water):
    async def follow(entity_id):
        hass.states.async_set(entity_id, "wet")
        await set_up(follow=entity_id)
        return water()

    return follow


async def test_needs_a_grant(follow):
    assert await follow("sensor.tap") == "wet"


async def test_needs_another_grant(follow):
    assert await follow("sensor.well") == "wet"


@pytest.mark.sandbox(read=["sensor.tap"])
async def test_granted_by_marker(follow):
    assert await follow("sensor.tap") == "wet"


@pytest.mark.sandbox(False)
async def test_opted_out(set_up, where):
    await set_up()
    assert await where() == "main"


async def test_sets_up_something_else(hass):
    hass.states.async_set("sensor.tap", "wet")
    assert hass.states.get("sensor.tap").state == "wet"


async def test_fails_anyway(set_up):
    await set_up()
    assert read_water() == "frozen"


async def test_skipped(set_up):
    await set_up()
    pytest.skip("No water today")
