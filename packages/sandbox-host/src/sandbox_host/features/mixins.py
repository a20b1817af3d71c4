"""What the proxies of some domains need beyond their row in the entity table."""

from collections.abc import Collection

from homeassistant.core import HomeAssistant
from homeassistant.helpers.importlib import async_import_module

from .forecasts import ForecastWatcher
from .media_players import MediaPlayerProxy
from .pictures import PictureProxy, confine_pictures
from .timers import TimerListProxy

_MIXINS: dict[str, tuple[type, ...]] = {
    "image": (PictureProxy,),
    "media_player": (MediaPlayerProxy,),
    "timer_list": (TimerListProxy,),
    "weather": (ForecastWatcher,),
}


async def async_prepare(hass: HomeAssistant, domain: str) -> None:
    """Get ready for a domain's first proxy."""
    confine_pictures(hass, domain)
    if domain == "camera":
        await async_import_module(hass, f"{__package__}.camera_proxy")


def mixins_of(domain: str, overrides: Collection[str]) -> tuple[type, ...]:
    """Return the classes that go before the base class of a prepared domain."""
    if domain == "camera":
        # This brings NumPy with it, which a home without cameras does not need.
        from .camera_proxy import CameraProxy, NativeWebRtcProxy  # noqa: PLC0415

        native = "async_handle_async_webrtc_offer" in overrides
        return (NativeWebRtcProxy if native else CameraProxy,)
    return _MIXINS.get(domain, ())
