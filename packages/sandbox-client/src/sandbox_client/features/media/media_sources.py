"""Runs the integrations' own media sources for main."""

import asyncio
from collections import defaultdict
from typing import Any

from homeassistant.helpers.importlib import async_import_module

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.messages.lifecycle.payloads_pb2 import Payload
from sandbox_protocol.messages.media import media_sources_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.media import PACKAGE, allow_media_classes

from ..base import Feature
from ..lifecycle.integrations import IntegrationRunner
from ..lifecycle.payloads import PayloadSender
from ..reporting.gaps import GapReporter


class SourceRunner(Feature):
    """Calls the integrations' `media_source` platforms."""

    gaps = needs(GapReporter)
    integrations = needs(IntegrationRunner)
    payloads = needs(PayloadSender)

    def register(self) -> None:
        """Take main's requests."""
        self._sources: dict[str, Any] = {}
        self._opening: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.channel.on_call(pb.OpenSource, self._async_open)
        self.channel.on_call(pb.UseSource, self._async_use)

    async def _async_source(self, domain: str) -> Any:
        async with self._opening[domain]:
            if domain not in self._sources:
                integrations = self.integrations
                await integrations.async_require_set_up(domain)
                platform = await integrations.async_platform(domain, "media_source")
                self._sources[domain] = await platform.async_get_media_source(self.hass)
        return self._sources[domain]

    async def _async_open(self, request: pb.OpenSource) -> Value:
        return self.answer((await self._async_source(request.domain)).name)

    async def _async_use(self, request: pb.UseSource) -> Payload:
        package = await async_import_module(self.hass, PACKAGE)
        allow_media_classes(self.channel.codec)
        source = await self._async_source(request.domain)
        item = package.MediaSourceItem(
            self.hass,
            request.domain,
            request.identifier if request.HasField("identifier") else None,
            request.target_media_player or None,
        )
        match request.use:
            case pb.USE_BROWSE:
                answer = await source.async_browse_media(item)
            case pb.USE_SEARCH:
                query = self.values.decode(request.query)
                answer = await source.async_search_media(item, query)
            case pb.USE_RESOLVE:
                media = await source.async_resolve_media(item)
                if media.path is not None:
                    gaps = self.gaps
                    gaps.report("offering media as", "a file", request.domain)
                answer = [media.url, media.mime_type]
            case pb.USE_IMAGE:
                image = await source.async_get_media_image(item)
                answer = image and (image.content, image.mime_type)
            case _:
                raise ProtocolError(f"Media has no use {request.use}")
        return await self.payloads.async_answer(request.sink, answer)
