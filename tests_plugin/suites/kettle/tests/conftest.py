import asyncio
import os
import threading

from custom_components.kettle import DOMAIN
import pytest
from pytest_homeassistant_custom_component.common import MockConfigEntry
from pytest_homeassistant_custom_component.syrupy import HomeAssistantSnapshotExtension


@pytest.fixture(autouse=True)
def custom_integrations(enable_custom_integrations):
    pass


@pytest.fixture
def expected_lingering_tasks():
    return False


@pytest.fixture
def expected_lingering_timers():
    return False


@pytest.fixture(autouse=True)
def verify_cleanup(verify_cleanup):
    """Some suites count even the timers that the harness lets off."""
    loop = asyncio.get_event_loop()
    yield
    assert [each for each in loop._scheduled if not each.cancelled()] == []


@pytest.fixture(autouse=True, scope="session")
def nothing_outlives_the_session():
    """The harness looks for tasks, timers and threads after each test too."""
    threads = set(threading.enumerate())
    yield
    assert set(threading.enumerate()) <= threads
    with pytest.raises(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)


@pytest.fixture
def snapshot(snapshot):
    return snapshot.use_extension(HomeAssistantSnapshotExtension)


@pytest.fixture
def set_up(hass):
    async def set_up(**data):
        entry = MockConfigEntry(domain=DOMAIN, data=data)
        entry.add_to_hass(hass)
        assert await hass.config_entries.async_setup(entry.entry_id)
        await hass.async_block_till_done()
        return entry

    return set_up


@pytest.fixture
def water(hass):
    return lambda: hass.states.get("sensor.water").state


@pytest.fixture
def where(hass):
    """Ask the integration where it runs."""

    async def where():
        answer = await hass.services.async_call(
            DOMAIN, "where", blocking=True, return_response=True
        )
        if answer["pid"] != os.getpid():
            return "another process"
        return "main" if answer["hass"] == str(id(hass)) else "another instance"

    return where
