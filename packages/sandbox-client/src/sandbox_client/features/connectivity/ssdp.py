"""The child's `ssdp`: it asks main's scanner, and runs no scanner or server."""

from collections.abc import Mapping
from itertools import count
import sys
from typing import Any

from homeassistant.core import CALLBACK_TYPE, HassJob, callback
from homeassistant.helpers.importlib import async_import_module
from homeassistant.helpers.service_info.ssdp import SsdpServiceInfo

from sandbox_protocol.messages.connectivity import ssdp_pb2 as pb

from ...ha.components import objects as seam
from ..base import Feature

# Only code that has imported these gets to the scanner.
_COMPONENT = "homeassistant.components.ssdp"
_UTILS = "async_upnp_client.utils"


def _with_headers(info: SsdpServiceInfo) -> SsdpServiceInfo:
    """Make the headers, which cross as a dictionary, ignore case again."""
    info.ssdp_headers = sys.modules[_UTILS].CaseInsensitiveDict(info.ssdp_headers)
    return info


class SsdpFacade(Feature):
    """Has the methods of `Scanner` that the component's functions call."""

    def register(self) -> None:
        """Take main's announcements."""
        self._numbers = count(1)
        self._jobs: dict[int, HassJob[..., Any]] = {}
        self.channel.on_push(pb.Announcement, self._on_announcement)
        seam.open_ssdp(self.hass, self)
        self.context.before_steps.append(self._async_with_headers)

    async def _async_with_headers(self, data: Any) -> Any:
        """Return a flow's data, with SSDP headers as the scanner gives them."""
        if isinstance(data, SsdpServiceInfo) and data.ssdp_headers:
            await async_import_module(self.hass, _UTILS)
            return _with_headers(data)
        return data

    def _on_announcement(self, message: pb.Announcement) -> None:
        if job := self._jobs.get(message.number):
            info = _with_headers(self.values.decode(message.info))
            change = sys.modules[_COMPONENT].SsdpChange[message.change]
            self.hass.async_run_hass_job(job, info, change, background=True)

    async def async_register_callback(
        self, job: HassJob[..., Any], match_dict: Mapping[str, str] | None = None
    ) -> CALLBACK_TYPE:
        """Run a job for each device that matches, starting with the known ones."""
        number = next(self._numbers)
        request = pb.Subscribe(number=number, match=self.values.encode(match_dict))
        self._jobs[number] = job

        @callback
        def unsubscribe() -> None:
            if self._jobs.pop(number, None):
                self.channel.push(pb.Unsubscribe(number=number))

        try:
            await self.channel.call(request)
        except BaseException:
            unsubscribe()
            raise
        return unsubscribe

    async def async_get_discovery_info_by_udn_st(
        self, udn: str, st: str
    ) -> SsdpServiceInfo | None:
        """Return one service of one device."""
        info = await self.async_ask(pb.LookUp(udn=udn or "", st=st or ""))
        return _with_headers(info) if info else None

    async def async_get_discovery_info_by_st(self, st: str) -> list[SsdpServiceInfo]:
        """Return one service of every device that has it."""
        return list(map(_with_headers, await self.async_ask(pb.LookUp(st=st or ""))))

    async def async_get_discovery_info_by_udn(self, udn: str) -> list[SsdpServiceInfo]:
        """Return every service of one device."""
        return list(map(_with_headers, await self.async_ask(pb.LookUp(udn=udn or ""))))
