"""The child's `hass.http`: Home Assistant's own, with a router and no port."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
import inspect
from pathlib import Path
import re
from typing import Any, cast

from aiohttp import hdrs, web
from homeassistant.components.http import HomeAssistantHTTP, StaticPathConfig
from homeassistant.core import Context
from homeassistant.helpers.http import (
    KEY_ALLOW_CONFIGURED_CORS,
    KEY_HASS,
    HomeAssistantView,
)
from homeassistant.loader import PACKAGE_CUSTOM_COMPONENTS, async_get_integration
from yarl import URL

from sandbox_protocol.messages.web import http_pb2 as pb
from sandbox_protocol.tables.components import PRIVATE

from ..reporting.gaps import GapReporter, component_of_module

KEY_CONTEXT = web.RequestKey("context", Context)

_METHODS = ("GET", "POST", "DELETE", "PUT", "PATCH", "HEAD", "OPTIONS")


class Routes(HomeAssistantHTTP):
    """Tells main of each route that a hosted integration registers."""

    def __init__(self, gaps: GapReporter) -> None:
        """Make an application that has no route yet."""
        hass = gaps.hass
        super().__init__(
            hass,
            ssl_certificate=None,
            ssl_peer_certificate=None,
            ssl_key=None,
            server_host=None,
            server_port=hass.config.api.port if hass.config.api else 0,
            trusted_proxies=[],
            ssl_profile=cast(Any, None),
        )
        self._gaps = gaps
        self.private_views: list[HomeAssistantView] = []
        """Those of the private components, which main has not been told of."""
        self._expected = 0
        self._patterns: set[re.Pattern[str]] = set()
        self.app[KEY_HASS] = self.app["hass"] = hass
        self.app[KEY_ALLOW_CONFIGURED_CORS] = lambda _: None
        self._add_resource = self.app.router.register_resource
        vars(self.app.router)["register_resource"] = self._on_resource

    def register_view(
        self,
        view: HomeAssistantView | type[HomeAssistantView],
        integration: str | None = None,
    ) -> None:
        """Serve a view, for the integration that is calling unless one is named."""
        if isinstance(view, type):
            view = view()
        with self._expecting():
            super().register_view(view)
        if view.context is HomeAssistantView.context:
            vars(view)["context"] = _context
        if (integration := integration or self._gaps.culprit()) is None:
            self.private_views.append(view)
        self._announce(
            integration,
            [view.url or "", *view.extra_urls],
            [each for each in _METHODS if getattr(view, each.lower(), None)],
            requires_auth=bool(view.requires_auth),
            cors_allowed=bool(view.cors_allowed),
        )

    def register_redirect(
        self, url: str, redirect_to: str | URL, **options: Any
    ) -> None:
        """Serve a redirect."""
        with self._expecting():
            super().register_redirect(url, redirect_to, **options)
        self._announce(self._gaps.culprit(), [url], [hdrs.METH_GET])

    async def async_register_static_paths(
        self, configs: Collection[StaticPathConfig]
    ) -> None:
        """Serve files from the integration's code or its private folder."""
        gaps = self._gaps
        caller = (frame := inspect.currentframe()) and frame.f_back
        # Main's own copy of such a component serves its files.
        is_private = (
            caller and component_of_module(caller.f_globals["__name__"]) in PRIVATE
        )
        if is_private or (domain := gaps.blame()) is None:
            return
        code = (await async_get_integration(self.hass, domain)).file_path
        for config in configs:
            url = config.url_path
            found = await self.hass.async_add_executor_job(self._find, config, code)
            if found is None:
                gaps.report("static path outside its folders", url, domain)
                continue
            path, is_folder = found
            with self._expecting():
                await super().async_register_static_paths([replace(config, path=path)])
            if is_folder:
                urls = [url, f"{url}/{{filename:.*}}"]
                self._announce(domain, urls, [hdrs.METH_GET, hdrs.METH_HEAD])
            else:
                self._announce(domain, [url], [hdrs.METH_GET])

    def serves(self, path: str) -> bool:
        """Return whether a decoded path is on a route that main has been told of."""
        return any(each.fullmatch(path) for each in self._patterns)

    def _find(self, config: StaticPathConfig, code: Path) -> tuple[str, bool] | None:
        """Return a path, if it may be served, and whether it is a folder."""
        private = Path(self.hass.config.config_dir)
        path = Path(config.path)
        # Many integrations look for their own code in the config folder.
        expected = private / PACKAGE_CUSTOM_COMPONENTS / code.name
        if path.is_relative_to(expected):
            path = code / path.relative_to(expected)
        real = path.resolve()
        if any(real.is_relative_to(root.resolve()) for root in (code, private)):
            return str(path), real.is_dir()
        return None

    def _announce(
        self,
        domain: str | None,
        urls: Iterable[str],
        methods: list[str],
        **options: bool,
    ) -> None:
        if domain is None or not methods:
            return
        for url in urls:
            self._patterns.add(web.DynamicResource(url).get_info()["pattern"])
            self._gaps.channel.push(
                pb.Route(integration=domain, url=url, methods=methods, **options)
            )

    @contextmanager
    def _expecting(self) -> Iterator[None]:
        # aiohttp refuses a URL twice in a row. On main other routes come between
        # an entry's set-up and its reload, so here an empty one does.
        self._add_resource(web.PlainResource(""))
        self._expected += 1
        try:
            yield
        finally:
            self._expected -= 1

    def _on_resource(self, resource: web.AbstractResource) -> None:
        self._add_resource(resource)
        if not self._expected:
            self._gaps.report("route added to the router", resource.canonical)


def _context(request: web.Request) -> Context:
    """Return the context that main made for a request's user."""
    return request.get(KEY_CONTEXT) or Context()
