"""Where a pipeline starts, and the private parts of a satellite that go with a run.

Pipelines run only on main, where the agents and the exposed entities are.
"""

from collections.abc import Awaitable, Callable, Container, Coroutine
from inspect import signature
from types import ModuleType
from typing import Any

from homeassistant.core import HomeAssistant
from homeassistant.helpers.entity import Entity
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.seams import intercept

from ..imports.watching import when_imported

# Keys of `hass.data`. Importing them would load the components.
PIPELINE_DATA = "assist_pipeline"
TIMER_MANAGER = "intent.timer"
_WAKE_WORD_LISTENERS = "voice_support_listeners"

type _Run = Callable[[Any, dict[str, Any]], Coroutine[Any, Any, None]]

_RUN: HassKey[_Run] = HassKey("sandbox_client.run_pipeline")
_VERIFIED: HassKey[Container[str]] = HassKey("sandbox_client.verified")


def open_runs(hass: HomeAssistant, run: _Run) -> None:
    """Hand each run to `run`, with its satellite if any, and its arguments by name."""
    hass.data[_RUN] = run
    when_imported("homeassistant.components.assist_pipeline", _prepare_pipelines)
    when_imported("homeassistant.components.assist_satellite", _prepare_satellites)


def open_verification(hass: HomeAssistant) -> None:
    """Have Voice support answer for main's, which checks no wake word as yet."""
    hass.data[_VERIFIED] = ()
    when_imported("homeassistant.components.voice_support", _prepare_voice_support)


def set_verified(hass: HomeAssistant, wake_words: Container[str]) -> None:
    """Tell the satellites which wake words are checked now."""
    hass.data[_VERIFIED] = wake_words
    for listener in list(hass.data.get(_WAKE_WORD_LISTENERS, ())):
        listener()


def set_state(satellite: Any, state: str) -> None:
    """Put a satellite in a state."""
    satellite._set_state(state)


def before_writes(entity: Entity, action: Callable[[], None]) -> None:
    """Do something ahead of each of an entity's states, even an unchanged one."""
    write = type(entity)._async_write_ha_state

    def act_and_write() -> None:
        action()
        write(entity)

    vars(entity)["_async_write_ha_state"] = act_and_write


def _prepare_pipelines(package: ModuleType) -> None:
    intercept(package, "async_pipeline_from_audio_stream", _async_from_audio)


def _prepare_satellites(package: ModuleType) -> None:
    base = package.AssistSatelliteEntity
    intercept(base, "async_accept_pipeline_from_satellite", _async_accept)


def _prepare_voice_support(package: ModuleType) -> None:
    intercept(package, "async_verifies_wake_word", _verifies)


async def _async_from_audio(
    original: Callable[..., Awaitable[None]], hass: HomeAssistant, **arguments: Any
) -> None:
    run = hass.data.get(_RUN)
    await (run(None, arguments) if run else original(hass, **arguments))


async def _async_accept(
    original: Callable[..., Awaitable[None]], satellite: Any, *args: Any, **kwargs: Any
) -> None:
    if (run := satellite.hass.data.get(_RUN)) is None:
        await original(satellite, *args, **kwargs)
        return
    arguments = signature(original).bind(satellite, *args, **kwargs).arguments
    del arguments["self"]
    # Integrations cancel a run through these members.
    await satellite._cancel_running_pipeline()
    entry = satellite.platform.config_entry
    satellite._pipeline_task = entry.async_create_background_task(
        satellite.hass, run(satellite, arguments), f"{satellite.entity_id} pipeline"
    )
    try:
        await satellite._pipeline_task
    finally:
        satellite._pipeline_task = None


def _verifies(
    original: Callable[..., bool], hass: HomeAssistant, wake_word: str
) -> bool:
    verified = hass.data.get(_VERIFIED)
    return original(hass, wake_word) if verified is None else wake_word in verified
