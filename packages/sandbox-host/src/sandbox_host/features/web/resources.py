"""Shows a child its own dashboard resources, and takes its changes to those."""

import asyncio
from functools import partial
from pathlib import Path
from typing import Any

from homeassistant.const import EVENT_COMPONENT_LOADED
from homeassistant.core import Event, callback
from homeassistant.helpers.dispatcher import async_dispatcher_connect

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.web import resources_pb2 as pb
from sandbox_protocol.ordering import needs

from ...ha.components.lovelace import LOVELACE, resource_list
from ...model.limits import MAX_RESOURCES, MAX_URL_CHARS
from ..base import Feature
from ..hosted import HostedIntegration
from .http import HttpBridge
from .local_files import LOCAL, async_serve_script
from .resource_book import SIGNAL_RESOURCES, Added, book_of
from .script_consent import async_want, has_consent
from .web_names import is_named_for, path_on_main

_TYPES = ("css", "html", "js", "module")


class ResourceMirror(Feature):
    """Main's half of dashboard resources."""

    _http = needs(HttpBridge)

    def register(self) -> None:
        """Follow the child's writes, its routes and the home's list."""
        self._book = book_of(self.hass)
        self._sent: pb.Resources | None = None
        self._is_due = False
        self._in_order = asyncio.Lock()
        self._held_back: dict[tuple[str, str], pb.WriteResource] = {}
        """Changes to what is not in the book, which wait for consent."""
        self.peer.on_call(pb.LoadResources, self._async_load)
        self.peer.on_call(pb.WriteResource, self._async_on_write)
        self._http.runs_as_script = self._book.is_listed
        self._http.on_route.append(self._send_soon)
        self.listen(EVENT_COMPONENT_LOADED, self._on_loaded)
        self.subscriptions.append(
            async_dispatcher_connect(self.hass, SIGNAL_RESOURCES, self._send_soon)
        )

    def attach(self, hosted: HostedIntegration) -> None:
        """Send the resources ahead, since an integration lists them without waiting."""
        if hosted.custom_folder and not self._book.is_loaded:
            self.hass.async_create_task(self._book.async_load())
        self._send()

    def _on_loaded(self, event: Event[Any]) -> None:
        if event.data["component"] == LOVELACE:
            for hosted in self.integrations.values():
                self.attach(hosted)

    async def _async_load(self, _: pb.LoadResources) -> None:
        if not self._book.is_loaded:
            await self._book.async_load()
        self._send()

    async def _async_on_write(self, message: pb.WriteResource) -> None:
        # Dashboards load their resources in the order in which they were added.
        async with self._in_order:
            await self._async_write(message)

    async def _async_write(self, message: pb.WriteResource) -> None:
        hosted, item = self.integrations[message.integration], message.item
        domain, added = hosted.domain, self._book.added[hosted.domain]
        if not 0 < len(item.id) <= MAX_URL_CHARS:
            raise ProtocolError("A resource has no proper id")
        is_own_url = message.removed or await self._async_may_add(hosted, item)
        other = None
        if item.id not in added:
            item.id, other = self._find(item)
        if (
            not is_own_url
            or (other and not self._is_own(domain, other.get("url")))
            or (not other and item.id not in added and len(added) >= MAX_RESOURCES)
        ):
            hosted.gaps.async_add("dashboard resource", item.url)
        elif other and not has_consent(self.hass, domain):
            self._held_back[domain, item.id] = message
        else:
            new = None if message.removed else Added(item.url, item.type)
            await self._book.async_write(domain, item.id, new)
        # The child has made the change already, so this may have to undo it.
        self._sent = None
        self._send()

    def _find(self, item: pb.Resource) -> tuple[str, dict[str, Any] | None]:
        """Return the id and the fields of what the child means, outside the book.

        It adds again what it has not been shown yet, as when its route is brand new.
        """
        others, path = self._others(), path_on_main(item.url)
        if item.id not in others and path:
            for key, each in others.items():
                if path_on_main(each.get("url")) == path:
                    return key, each
        return item.id, self._book.listed().get(item.id)

    def _others(self) -> dict[str, dict[str, Any]]:
        """Return by id what is listed and is not in the book."""
        others = self._book.listed()
        for each in self._book.added.values():
            for item in each.values():
                others.pop(item.listed_as or "", None)
        return others

    async def _async_may_add(
        self, hosted: HostedIntegration, item: pb.Resource
    ) -> bool:
        path = path_on_main(item.url)
        if path is None or len(item.url) > MAX_URL_CHARS or item.type not in _TYPES:
            return False
        if self._is_own(hosted.domain, item.url):
            return True
        # It may have any name in `www` that the home does not use.
        file = Path(self.hass.config.path("www", path.removeprefix(LOCAL)))
        return path.startswith(LOCAL) and not await self.hass.async_add_executor_job(
            partial(file.exists, follow_symlinks=False)
        )

    def _is_own(self, domain: str, url: object) -> bool:
        """Return whether a URL is on an integration's route, or is named after it."""
        if (path := path_on_main(url)) is None:
            return False
        if owner := self._http.owner_of(path):
            return owner == domain
        parts = path.removeprefix("/api/").lstrip("/").split("/")
        if path.startswith(LOCAL):
            parts = parts[1:]
        elif self.authority.may_name_route(domain, parts):
            parts = parts[:2]
        else:
            return False
        return self.authority.owns_namespace(domain) and any(
            is_named_for(each, domain) for each in parts
        )

    @callback
    def _send_soon(self) -> None:
        if not self._is_due and self._sent:
            self._is_due = True
            self.hass.loop.call_soon(self._send)

    def _send(self) -> None:
        self._is_due = False
        if self.peer.has_left or not (resources := resource_list(self.hass)):
            return
        message = pb.Resources(
            is_yaml=resources.is_yaml, is_loaded=self._book.is_loaded
        )
        others = self._others()
        for hosted in self.integrations.values():
            message.items.extend(self._take_own(hosted, others))
        message.others = len(others)
        if message != self._sent:
            self._sent = message
            self.peer.push(message)

    def _take_own(
        self, hosted: HostedIntegration, others: dict[str, dict[str, Any]]
    ) -> list[pb.Resource]:
        """Return an integration's resources, and see to what they need."""
        domain = hosted.domain
        own = [
            pb.Resource(id=key, url=item.url, type=item.type)
            for key, item in self._book.added[domain].items()
        ]
        wanted = [each.url for each in own]
        for key, item in list(others.items()):
            if self._is_own(domain, url := item.get("url")):
                own.append(pb.Resource(id=key, url=str(url), type=item.get("type", "")))
                del others[key]
                if (domain, key) in self._held_back or self._http.owner_of(
                    path_on_main(url) or ""
                ):
                    wanted.append(str(url))
        for each in own:
            async_serve_script(self.hass, hosted, each.url)
        async_want(self.hass, domain, "resources", wanted)
        if has_consent(self.hass, domain):
            for held in [each for each in self._held_back if each[0] == domain]:
                writing = self._async_write(self._held_back.pop(held))
                self.hass.async_create_task(writing, eager_start=False)
        return own
