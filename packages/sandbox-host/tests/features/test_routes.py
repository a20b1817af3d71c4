"""Which URLs a sandbox may have, in Home Assistant's own router."""

from types import SimpleNamespace

from aiohttp.test_utils import make_mocked_request
from homeassistant.components.http import HomeAssistantHTTP
import pytest

from sandbox_host.access.authority import Authority
from sandbox_host.access.namespaces import Member
from sandbox_host.features.web.routes import Route, claim
from sandbox_host.features.web.web_names import Shape
from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.web import http_pb2 as pb


async def handler(request):
    raise NotImplementedError


@pytest.fixture
def hass(tmp_path):
    hass = SimpleNamespace(data={"frontend_panels": {"my-board": None}})
    hass.http = HomeAssistantHTTP(hass, None, None, None, None, 0, [], "modern")
    router = hass.http.app.router
    for url in ("/api/states/{id}", "/api/proxy/{path:.+}", "/sw-{kind}.js"):
        router.add_route("GET", url, handler)
    router.add_static("/files", tmp_path)
    return hass


def ask(hass, url, domain="porch", gaps=None, **options):
    gaps = [] if gaps is None else gaps
    hosted = SimpleNamespace(
        hass=hass,
        domain=domain,
        has_namespace=domain != "auth",
        gaps=SimpleNamespace(async_add=lambda *gap: gaps.append(gap)),
    )
    message = pb.Route(integration=domain, url=url, methods=["GET"], **options)
    authority = Authority(
        hass, None, lambda: {"auth", "hue", "porch", "porch_light"}, None
    )
    authority.admit(Member(domain, hosted.has_namespace))
    return claim(authority, hosted, message)


async def resolve(hass, path):
    match = await hass.http.app.router.resolve(make_mocked_request("GET", path))
    return match.route.resource


@pytest.mark.parametrize(
    "url",
    [
        "/api/panel_custom/porch",
        "/api/panel_custom/porch-panel.js",
        "/api/porch/{a}/{b:.*}",
        "/api/porch_camera/{a}.jpg",
        "/api/states/{a}/more",
        "/auth/porch/callback",
        "/sw-porch.css",
        "/unclaimed",
    ],
)
def test_a_free_url_is_granted(hass, url):
    assert ask(hass, url)


@pytest.mark.parametrize(
    "url",
    [
        "/{anything:.*}",
        "/api/{anything}",
        "/api/camera_proxy/x",
        "/api/hue/x",
        "/api/panel_custom/",
        "/api/panel_custom/hue",
        "/api/panel_custom/porch-light",
        "/api/panel_custom/porch_{a}",
        "/api/panel_custom/{a}",
        "/api/porch_light",
        "/api/proxy/a/b",
        "/api/states/light.lamp",
        "/api/states/{rest:.*}",
        "/auth/token",
        "/files/a/b",
        "/local/card.js",
        "/my-board/view",
        "/sw-modern.js",
    ],
)
def test_a_taken_url_is_named(hass, url):
    assert ask(hass, url, gaps=(gaps := [])) is None
    assert gaps == [("taken URL", url)]


def test_a_name_earns_no_part_of_the_runtime(hass):
    assert ask(hass, "/auth/new", domain="auth") is None


def test_two_sandboxes_do_not_share_a_url(hass):
    assert ask(hass, "/shared/{name}")
    assert ask(hass, "/shared/one", domain="hue") is None


def test_no_pattern_of_a_child_runs_on_main(hass):
    assert Shape.of("/porch/x{a}y{b}/{c:(a+)+$}/z").url == (
        "/porch/x{part1:[^/]+}/{tail:.*}"
    )
    with pytest.raises(ProtocolError):
        ask(hass, "/porch/{x{a}:(a+)+}")


async def test_a_later_route_of_main_wins(hass):
    route = ask(hass, "/late/{name}", gaps=(gaps := []))
    route.serve = handler
    assert await resolve(hass, "/late/x") is route

    hass.http.app.router.add_route("GET", "/late/{other}", handler)

    assert not isinstance(await resolve(hass, "/late/x"), Route)
    assert gaps == [("taken URL", "/late/{name}")]


async def test_the_next_process_takes_a_route_over_or_changes_it(hass):
    first = ask(hass, "/porch/{name}")
    assert ask(hass, "/porch/{name}") is first

    changed = ask(hass, "/porch/{name}", requires_auth=True)

    assert await resolve(hass, "/porch/x") is changed
