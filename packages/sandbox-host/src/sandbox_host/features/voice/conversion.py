"""Bounds what main makes of a sandboxed engine's speech.

Main keeps the converted audio in memory, and a few kilobytes of compressed silence
can come to gigabytes.
"""

from collections.abc import AsyncGenerator
from typing import Any

from homeassistant.util.hass_dict import HassKey

from sandbox_protocol import ProtocolError

from ...ha.components.voice import WatchedEngine
from ...model.limits import MAX_SPEECH_BYTES
from ..hosted import HostedIntegration
from .audio_formats import checked_options
from .budget import Budget
from .disk_cache import DiskCache

_DATA_BUDGETS: HassKey[dict[str, Budget]] = HassKey("sandbox.speech_budgets")
"""By group, since a crash frees nothing of what main keeps."""
_DATA_DISK_CACHE: HassKey[DiskCache] = HassKey("sandbox.speech_disk_cache")


class BoundedEngine(WatchedEngine):
    """What the proxies of a text-to-speech entity and of a provider have in common."""

    hosted: HostedIntegration

    def may_store(self, folder: str) -> bool:
        """Return whether the cache has room. Speech is played either way."""
        hass = self.hosted.hass
        cache = hass.data.setdefault(_DATA_DISK_CACHE, DiskCache())
        return cache.has_room(hass, folder)

    async def watched(
        self, audio: AsyncGenerator[bytes], options: dict[str, Any]
    ) -> AsyncGenerator[bytes]:
        """Yield the audio for as long as the group's budget lasts."""
        # The child can choose these too, in an action on an entity of its own.
        checked_options(options or {})
        budget = self.hosted.hass.data.setdefault(_DATA_BUDGETS, {}).setdefault(
            self.hosted.group, Budget(MAX_SPEECH_BYTES, "bytes of converted speech")
        )
        async for chunk in audio:
            try:
                budget.spend(len(chunk))
            except ProtocolError:
                # Home Assistant never ends an ffmpeg whose output no one reads.
                async for _ in audio:
                    pass
                raise
            yield chunk
