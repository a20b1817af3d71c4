"""What the proxy of a media player adds: it lends the media that a call names."""

from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

from .media_loans import Loan, Purpose
from .media_urls import drop_foreign_thumbnails
from .proxy import ProxyEntity
from .share import Share

# By action, and by method.
_PURPOSES = {
    "async_browse_media": Purpose.LOOK,
    "async_internal_search_media": Purpose.LOOK,
    "async_play_media": Purpose.PLAY,
    "browse_media": Purpose.LOOK,
    "play_media": Purpose.PLAY,
    "search_media": Purpose.LOOK,
}


class MediaPlayerProxy(ProxyEntity):
    """The part of a proxy that browses and plays."""

    async def async_send_share(self, share: Share) -> dict[str, Any]:
        """Run an action on real players, which may turn to main's media sources."""
        if (purpose := _PURPOSES.get(share.call.service)) is None:
            return await share.async_send()
        loan, answers = await self._async_lend(
            purpose, share.call.data, share.async_send
        )
        for each in share.proxies:
            _screen(each, answers.get(each.entity_id), loan)
        return answers

    async def async_forward(
        self, method: str, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        """Call a method of the real player, which may do the same."""
        forward = partial(super().async_forward, method, args, kwargs)
        if (purpose := _PURPOSES.get(method)) is None:
            return await forward()
        await self.async_wait_for_process()
        loan, answer = await self._async_lend(purpose, (args, kwargs), forward)
        _screen(self, answer, loan)
        return answer

    async def _async_lend[T](
        self, purpose: Purpose, data: object, send: Callable[[], Awaitable[T]]
    ) -> tuple[Loan, T]:
        media = self.bridge.media
        with (
            media.lend(purpose, data)
            if media
            else nullcontext(Loan(purpose, frozenset()))
        ) as loan:
            return loan, await send()


def _screen(player: ProxyEntity, answer: Any, loan: Loan) -> None:
    stand_in = player.bridge.own_integration(player.integration)
    drop_foreign_thumbnails(player.bridge, stand_in, answer, loan.thumbnails)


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
