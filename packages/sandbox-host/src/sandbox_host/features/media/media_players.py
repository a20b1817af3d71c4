"""What the proxy of a media player adds: it lends the media that a call names."""

from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any

from ..entities.action_share import ActionShare
from ..entities.proxy import ProxyEntity
from .media_loans import Loan, Purpose
from .media_urls import async_drop_foreign_thumbnails

if TYPE_CHECKING:
    from .media import MediaLender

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

    async def async_send_share(self, share: ActionShare) -> dict[str, Any]:
        """Run an action on real players, which may turn to main's media sources."""
        if (purpose := _PURPOSES.get(share.call.service)) is None:
            return await share.async_send()
        loan, answers = await self._async_lend(
            purpose, share.call.data, share.async_send
        )
        for each in share.proxies:
            await _async_screen(each, answers.get(each.entity_id), loan)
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
        await _async_screen(self, answer, loan)
        return answer

    async def _async_lend[T](
        self, purpose: Purpose, data: object, send: Callable[[], Awaitable[T]]
    ) -> tuple[Loan, T]:
        media: MediaLender = self.peer.optional_feature("MediaLender")
        with (
            media.lend(purpose, data)
            if media
            else nullcontext(Loan(purpose, frozenset()))
        ) as loan:
            return loan, await send()


async def _async_screen(player: ProxyEntity, answer: Any, loan: Loan) -> None:
    await async_drop_foreign_thumbnails(
        player.peer, player.hosted, answer, loan.thumbnails
    )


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
