"""What the proxies of some domains need beyond their row in the entity table."""

from collections.abc import Collection, Container

from homeassistant.core import HomeAssistant
from homeassistant.helpers.importlib import async_import_module

from sandbox_protocol.outages import Outages

from ...model.const import PACKAGE
from ..optional import attempt, member
from ..web.web_names import PICTURE_VIEWS

# By domain: the capability, the module and the class.
_MIXINS = {
    "ai_task": ("conversations", "assist.task_proxy", "TaskProxy"),
    "assist_satellite": ("satellites", "voice.satellites", "SatelliteProxy"),
    "camera": ("cameras", "media.camera_proxy", "CameraProxy"),
    "conversation": ("conversations", "assist.agent_proxies", "ConversationProxy"),
    "image": ("pictures", "media.pictures", "PictureProxy"),
    "infrared": ("signals", "connectivity.signals", "SignalProxy"),
    "media_player": ("media_players", "media.media_players", "MediaPlayerProxy"),
    "radio_frequency": ("signals", "connectivity.signals", "RadioProxy"),
    "stt": ("speech", "voice.engines", "SttProxy"),
    "timer_list": ("timers", "entities.timers", "TimerListProxy"),
    "tts": ("speech", "voice.engines", "TtsProxy"),
    "wake_word": ("speech", "voice.engines", "WakeWordProxy"),
    "weather": ("forecasts", "entities.forecasts", "ForecastWatcher"),
}


async def async_prepare(hass: HomeAssistant, off: Outages, domain: str) -> None:
    """Get ready for a domain's first proxy, or turn off what fails."""
    if domain in PICTURE_VIEWS.values():
        attempt(off, "media.pictures", "confine_pictures", hass)
    if domain in _MIXINS and (capability := _MIXINS[domain][0]) not in off:
        # Some bring much with them, such as NumPy, which other homes do not need.
        with off.failing_alone(capability):
            await async_import_module(hass, f"{PACKAGE}.features.{_MIXINS[domain][1]}")


def mixins_of(
    domain: str, overrides: Collection[str], off: Container[str] = ()
) -> tuple[type, ...]:
    """Return the classes that go before the base class of a prepared domain."""
    if domain not in _MIXINS or _MIXINS[domain][0] in off:
        return ()
    _, module, name = _MIXINS[domain]
    names = [name]
    if domain == "camera" and "async_handle_async_webrtc_offer" in overrides:
        names = ["NativeWebRtcProxy"]
    elif domain == "media_player" and "pictures" in off:
        names.insert(0, "WithoutArtwork")
    return tuple(member(module, each) for each in names)
