"""The sandboxes' routes in main's router.

aiohttp cannot remove a route. So these outlive a process and serve the next one. They
answer 503 once the wait for that is over.
"""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from http import HTTPStatus

from aiohttp import web
from homeassistant.components import frontend
from homeassistant.core import HomeAssistant
from homeassistant.helpers.http import HomeAssistantView, request_handler_factory
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.web import http_pb2 as pb
from sandbox_protocol.tables.media import own_hls_root

from ...access.authority import Authority
from ...model.errors import SandboxUnavailableError
from ...model.limits import MAX_URL_CHARS, MAX_WEB_NAMES
from ..hosted import HostedIntegration
from .web_names import ANY, Shape

type Serve = Callable[[web.Request], Awaitable[web.StreamResponse]]
type Accept = Callable[[HostedIntegration, web.Request], None]
type Resign = Callable[[HostedIntegration, web.Request], str | None]

DATA_ACCEPT_SIGNATURE: HassKey[Accept] = HassKey("sandbox.accept_signature")
DATA_OWN_SIGNATURE: HassKey[Resign] = HassKey("sandbox.own_signature")

_METHODS = frozenset({"DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT"})
_ROUTES: HassKey[_Table] = HassKey("sandbox.routes")


class _Table:
    """The routes in one router, kept so that a claim need not look at them all."""

    def __init__(self, hass: HomeAssistant) -> None:
        self._resources = hass.http.app.router.resources()
        self._seen = 0
        self._mains: list[Shape] = []
        self.by_domain: dict[str, dict[bytes, Route]] = defaultdict(dict)
        """Each integration's routes, by the message that asked for them."""
        self.unserved: dict[Route, None] = {}
        """Those that an earlier process left, and the one that was claimed last."""

    def mains(self) -> list[Shape]:
        """Return the shapes of main's routes. A router only ever gains some."""
        if self._seen < len(self._resources):
            for each in list(self._resources)[self._seen :]:
                if not isinstance(each, Route):
                    self._mains += _shapes(each)
            self._seen = len(self._resources)
        return self._mains

    def others(self, domain: str | None) -> Iterator[Route]:
        """Return the routes of all integrations but one."""
        for owner, routes in self.by_domain.items():
            if owner != domain:
                yield from routes.values()


def _table(hass: HomeAssistant) -> _Table:
    if _ROUTES not in hass.data:
        hass.data[_ROUTES] = _Table(hass)
    return hass.data[_ROUTES]


class Route(web.DynamicResource):
    """One URL of a sandboxed integration. It gives way to any route of main's."""

    def __init__(
        self, hosted: HostedIntegration, shape: Shape, message: pb.Route
    ) -> None:
        """Prepare a route that is not in the router yet."""
        super().__init__(shape.url)
        self.hosted = hosted
        self.shape = shape
        self.message = message
        self.serve: Serve | None = None
        self.is_retired = False
        self._is_adding = False
        self._checked = len(_table(hosted.hass).mains())
        guard = HomeAssistantView()
        guard.requires_auth = message.requires_auth
        self._guarded = request_handler_factory(hosted.hass, guard, self._async_serve)

    def install(self) -> None:
        """Put the route in the router, behind main's authentication and CORS."""
        view = HomeAssistantView()
        vars(view).update(
            dict.fromkeys(map(str.lower, self.message.methods), self._async_handle),
            name=f"sandbox:{self.hosted.domain}",
            url=self.shape.url,
            # `_guarded` checks that, once the group's own signatures have counted.
            requires_auth=False,
            cors_allowed=self.message.cors_allowed,
        )
        http = self.hosted.hass.http
        http.app.router.register_resource(self)
        self._is_adding = True
        try:
            http.register_view(view)
        finally:
            self._is_adding = False

    def release(self) -> None:
        """Hold requests until a process claims the route again."""
        self.serve = None
        _table(self.hosted.hass).unserved[self] = None

    def raw_match(self, path: str) -> bool:
        """Take no view but its own. The router offers each to its last resource."""
        return self._is_adding

    async def resolve(
        self, request: web.Request
    ) -> tuple[web.UrlMappingMatchInfo | None, set[str]]:
        """Match a request, unless main has come to own the URL."""
        match, methods = await super().resolve(request)
        return (match, methods) if methods and self.is_in_force() else (None, set())

    def is_in_force(self) -> bool:
        """Return whether the URL is still the integration's."""
        if not self.is_retired:
            mains = _table(self.hosted.hass).mains()
            newer, self._checked = mains[self._checked :], len(mains)
            if _is_mains(self.hosted, self.shape, newer):
                self.is_retired = True
                if self.serve:
                    self.hosted.gaps.async_add("taken URL", self.message.url)
        return not self.is_retired

    async def _async_handle(self, request: web.Request, **_: str) -> web.StreamResponse:
        if accept_signature := self.hosted.hass.data.get(DATA_ACCEPT_SIGNATURE):
            accept_signature(self.hosted, request)
        return await self._guarded(request)

    async def _async_serve(self, request: web.Request, **_: str) -> web.StreamResponse:
        presence = self.hosted.presence
        # What may be a device's answer to the set-up does not wait for the set-up.
        if self.serve is None or presence.has_queue:
            with suppress(SandboxUnavailableError):
                await presence.async_wait_while(lambda: self.serve is None)
        if self.serve is None:
            return web.Response(status=HTTPStatus.SERVICE_UNAVAILABLE)
        return await self.serve(request)


def claim(
    authority: Authority, hosted: HostedIntegration, message: pb.Route
) -> Route | None:
    """Return the route that the child asks for, or name in a gap why not."""
    url = message.url
    table = _table(hosted.hass)
    own, key = table.by_domain[hosted.domain], message.SerializeToString()
    if (
        url[:1] != "/"
        or len(url) > MAX_URL_CHARS
        or len(key) > 5 * MAX_URL_CHARS
        or set(message.methods) - _METHODS
        or (key not in own and len(own) >= MAX_WEB_NAMES)
    ):
        hosted.gaps.async_add("HTTP view", url)
        return None
    shape = Shape.of(url)
    if (
        not shape.name
        or ANY in shape.name[0]
        or not authority.may_name_route(hosted.domain, shape.name)
        or any(
            not each.is_retired and each.shape.overlaps(shape)
            for each in table.others(hosted.domain)
        )
        or _is_mains(hosted, shape, table.mains())
    ):
        hosted.gaps.async_add("taken URL", url)
        return None
    if (route := own.get(key)) is None:
        try:
            route = Route(hosted, shape, message)
        except ValueError as err:
            raise ProtocolError(f"{hosted.domain} has a malformed URL") from err
        own[key] = route
        route.install()
    # What an earlier process left must not hide what this one serves.
    for each in list(table.unserved):
        if each.serve or each.shape.overlaps(shape):
            each.is_retired |= each.serve is None
            del table.unserved[each]
    table.unserved[route] = None
    route.hosted, route.is_retired = hosted, False
    return route


def owner_of(hass: HomeAssistant, path: str) -> str | None:
    """Return the sandboxed integration that serves a path, if one does."""
    shape = Shape(tuple(path.split("/")[1:]), has_tail=False)
    for route in _table(hass).others(None):
        if ANY not in path and route.shape.overlaps(shape) and route.is_in_force():
            return route.hosted.domain
    return None


def _is_mains(hosted: HostedIntegration, shape: Shape, mains: list[Shape]) -> bool:
    """Return whether a route of main's, or a page of its frontend, overlaps."""
    if shape.url.startswith(own_hls_root(hosted.domain)):
        return False
    page = shape.segments[0]
    if frontend.async_panel_exists(hosted.hass, page) and not (
        hosted.has_namespace and page.replace("-", "_") == hosted.domain
    ):
        return True
    return any(map(shape.overlaps, mains))


def _shapes(resource: web.AbstractResource) -> Iterator[Shape]:
    info = resource.get_info()
    url = resource.canonical
    if pattern := info.get("pattern"):
        for name in pattern.groupindex:
            if f"(?P<{name}>{web.DynamicResource.GOOD})" not in pattern.pattern:
                url = url.replace(f"{{{name}}}", f"{{{name}:}}")
    yield (shape := Shape.of(url))
    if "prefix" in info:
        yield Shape(shape.segments, has_tail=True)
