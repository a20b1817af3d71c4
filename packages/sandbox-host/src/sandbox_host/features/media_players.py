"""What the proxy of a media player adds: it lends the media that a call names."""

from contextlib import nullcontext
from typing import Any

from .media_loans import Loan, Purpose
from .media_urls import drop_foreign_thumbnails
from .proxy import ProxyEntity

_PURPOSES = {
    "async_browse_media": Purpose.LOOK,
    "async_internal_search_media": Purpose.LOOK,
    "async_play_media": Purpose.PLAY,
}


class MediaPlayerProxy(ProxyEntity):
    """The part of a proxy that browses and plays."""

    async def async_forward(
        self, method: str, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        """Call a method of the real player, which may turn to main's media sources."""
        if (purpose := _PURPOSES.get(method)) is None:
            return await super().async_forward(method, args, kwargs)
        await self.async_wait_for_process()
        bridge = self.bridge
        with (
            bridge.media.lend(purpose, (args, kwargs))
            if bridge.media
            else nullcontext(Loan(purpose, frozenset()))
        ) as loan:
            answer = await super().async_forward(method, args, kwargs)
        stand_in = bridge.own_integration(self.integration)
        drop_foreign_thumbnails(bridge, stand_in, answer, loan.thumbnails)
        return answer


class WithoutArtwork:
    """Has main serve no picture of a player's, as it could not keep scripts out."""

    async def async_get_media_image(self) -> tuple[None, None]:
        """Return none."""
        return None, None

    async def async_get_browse_image(
        self, *args: Any, **kwargs: Any
    ) -> tuple[None, None]:
        """Return none."""
        return None, None
