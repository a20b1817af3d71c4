"""Lets a child browse and play the media that a call from main names."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from pkgutil import resolve_name
import secrets
from typing import TYPE_CHECKING, Any, NoReturn

from homeassistant.const import EVENT_COMPONENT_LOADED
from homeassistant.core import Event
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.importlib import async_import_module
from homeassistant.helpers.network import is_hass_url
from yarl import URL

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.messages.media import media_pb2 as pb, media_sources_pb2 as uses
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.grants import Facility, Kind
from sandbox_protocol.tables.media import (
    BROWSE_ERROR,
    PACKAGE,
    UNRESOLVABLE,
    allow_media_classes,
    items_in,
)

from ...model.limits import MAX_COPY_BYTES, MEDIA_URL_SECONDS
from ...util.strings import strings_in
from ..base import Feature
from ..entities.proxy import ProxyIndex
from ..storage.files import FileSender
from .media_loans import ROOT, Loan, Loans, Purpose
from .media_urls import is_plain

if TYPE_CHECKING:
    from ..voice.speech import SpeechLender
    from ..web.signatures import Signatures

_DOMAIN = "media_source"
_LOOKING = (uses.USE_BROWSE, uses.USE_SEARCH)

# A child's own browser can offer any path as an item. Had main to sign whichever
# the user picks, it would hand the child its whole API.
_MEDIA_PATHS = (
    "/api/camera_proxy/",
    "/api/camera_proxy_stream/",
    "/api/hls/",
    "/api/image/serve/",
    "/api/image_proxy/",
    "/api/image_proxy_stream/",
    "/media/",
)


class MediaLender(Feature):
    """Main's half of the child's `media_source`."""

    _files = needs(FileSender)
    _proxies = needs(ProxyIndex)

    def register(self) -> None:
        """Take the child's requests."""
        self._loans = Loans(self.hass, self._drop_copies)
        self.peer.on_call(pb.ListSources, self._async_list)
        self.peer.on_call(pb.UseMedia, self._async_use)

    def start(self) -> None:
        """Tell the child once main has the component."""
        if _DOMAIN in self.hass.config.components:
            self.peer.push(pb.MediaLoaded())
        else:
            self.listen(EVENT_COMPONENT_LOADED, self._on_loaded)

    async def async_close(self) -> None:
        """End what was lent."""
        self._loans.close()

    def _on_loaded(self, event: Event[Any]) -> None:
        if event.data["component"] == _DOMAIN:
            self.peer.push(pb.MediaLoaded())

    @contextmanager
    def lend(self, purpose: Purpose, data: object) -> Iterator[Loan]:
        """Let the child use the media that the data of a call to it names."""
        media_ids = {ROOT} if purpose is Purpose.LOOK else set()
        for text in strings_in(data):
            if text.startswith(ROOT):
                media_ids.add(text)
            elif purpose is not Purpose.LOOK and text.startswith(("/", "http")):
                self._sign_ahead(text, _MEDIA_PATHS)
        loan = Loan(purpose, frozenset(media_ids))
        if media_ids:
            with self._loans.during(loan):
                yield loan
        else:
            yield loan

    def is_lent(self, media_id: str) -> bool:
        """Return whether a call to the child has named an item, to play or to read."""
        return any(e.purpose is not Purpose.LOOK for e in self._loans.of(media_id))

    def _sign_ahead(self, url: str, within: tuple[str, ...] = ("/",)) -> None:
        """Sign what `async_process_play_media_url`, which cannot await, will need."""
        signatures: Signatures = self.peer.optional_feature("Signatures")
        with suppress(ValueError):
            parsed = URL(url)
            if (
                signatures
                and parsed.path.startswith(within)
                and is_plain(parsed.path)
                and not parsed.query
                and (not parsed.absolute or is_hass_url(self.hass, url))
            ):
                expiration = timedelta(seconds=MEDIA_URL_SECONDS)
                signatures.sign_ahead(parsed.path, expiration)

    async def _async_package(self) -> Any:
        if _DOMAIN not in self.hass.config.components:
            raise HomeAssistantError("Media Source not loaded")
        package = await async_import_module(self.hass, PACKAGE)
        allow_media_classes(self.peer.codec)
        return package

    def _refuse(self, error: str, integration: str, media_id: str) -> NoReturn:
        source = ROOT + media_id.removeprefix(ROOT).partition("/")[0][:100]
        if integration:
            self.authority.require_integration(integration)
            gaps = self.integrations[integration].gaps
            gaps.async_add("using media that no call named, in", source)
        raise resolve_name(error)(
            f"A sandbox may use {source} only for a call that names the item"
        )

    async def _async_list(self, request: pb.ListSources) -> Value:
        package = await self._async_package()
        if not self._loans.of(ROOT):
            self._refuse(BROWSE_ERROR, request.integration, ROOT)
        root = await package.async_browse_media(self.hass, None)
        # Main's local files take the place of the list if there is no other source.
        sources = [root] if root.domain else root.children
        return self.answer({each.domain: each.title for each in sources})

    async def _async_use(self, request: pb.UseMedia) -> Value:
        package = await self._async_package()
        hass, media_id = self.hass, request.media_id
        loans = await self._async_loans(package, request)
        match request.use:
            case uses.USE_BROWSE:
                answer = await package.async_browse_media(hass, media_id)
            case uses.USE_SEARCH:
                query = self.values.decode(request.query)
                answer = await package.async_search_media(hass, media_id, query)
            case uses.USE_RESOLVE:
                return self.answer(await self._async_resolve(package, request, loans))
            case uses.USE_IMAGE:
                image = await package.async_get_media_image(hass, media_id)
                return self.answer(image and (image.content, image.mime_type))
            case _:
                raise ProtocolError(f"Media has no use {request.use}")
        for loan in loans:
            loan.thumbnails.update(each.thumbnail for each in items_in(answer))
        return self.answer(answer)

    async def _async_loans(self, package: Any, request: pb.UseMedia) -> list[Loan]:
        """Return the loans that allow a use. Only the group's sources need none."""
        media_id, is_look = request.media_id, request.use in _LOOKING
        loans = [
            loan
            for loan in self._loans.of(media_id)
            if is_look or loan.purpose is not Purpose.LOOK
        ]
        if is_look and media_id == ROOT + _DOMAIN and (roots := self._loans.of(ROOT)):
            root = await package.async_browse_media(self.hass, None)
            loans += roots if root.domain else []
        domain = media_id.removeprefix(ROOT).partition("/")[0]
        speech: SpeechLender = self.peer.optional_feature("SpeechLender")
        if speech and not loans and domain == "tts" and request.use == uses.USE_RESOLVE:
            speech.require_speech(request.integration, media_id)
        elif not loans and not self.authority.owns_namespace(domain):
            error = BROWSE_ERROR if is_look else UNRESOLVABLE
            self._refuse(error, request.integration, media_id)
        return loans

    async def _async_resolve(
        self, package: Any, request: pb.UseMedia, loans: list[Loan]
    ) -> list[Any]:
        player = self._proxies.named(request.target_media_player)
        media = await package.async_resolve_media(
            self.hass, request.media_id, player.entity_id if player else None
        )
        self._sign_ahead(media.url)
        copy = None
        # A player only passes the URL on, so a film is not copied for it.
        actions = [each for each in loans if each.purpose is Purpose.ACTION]
        if media.path and actions:
            copy = await self._async_copy(actions[-1], request.media_id, media.path)
        # A player that may fetch the URL does not miss the file.
        can_fetch = not actions and self.authority.allows(Kind.USE, Facility.WEB_SERVER)
        return [media.url, media.mime_type, bool(media.path) and not can_fetch, copy]

    async def _async_copy(
        self, loan: Loan, media_id: str, path: Path
    ) -> tuple[str, str] | None:
        if media_id not in loan.copies:
            try:
                status = await self.hass.async_add_executor_job(path.stat)
            except OSError:
                # The integration meets the same error when it opens the copy.
                return secrets.token_hex(), path.name
            if status.st_size > MAX_COPY_BYTES:
                return None
            copy_id = secrets.token_hex()
            await self._files.async_copy(copy_id, path)
            is_lent = any(each is loan for each in self._loans.of(media_id))
            if not is_lent or loan.copies.setdefault(media_id, copy_id) != copy_id:
                self._files.drop(copy_id)
        return (loan.copies[media_id], path.name) if media_id in loan.copies else None

    def _drop_copies(self, loan: Loan) -> None:
        for copy_id in loan.copies.values():
            self._files.drop(copy_id)
