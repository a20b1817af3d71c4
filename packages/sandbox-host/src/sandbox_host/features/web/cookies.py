"""Gives each integration cookies of its own, apart from all others on main's origin.

A browser keeps one under another name, and sends it only to the integration's paths.
"""

from collections.abc import Iterable, Iterator, Mapping
from http.cookies import CookieError, SimpleCookie

from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.messages.web import http_pb2 as pb

from ...model.limits import MAX_COOKIE_BYTES, MAX_COOKIES
from ..hosted import HostedIntegration
from .http_filter import has_token
from .web_names import is_named_for

_NAMES: HassKey[dict[str, set[str]]] = HassKey("sandbox.cookie_names")


def _prefix(hosted: HostedIntegration) -> str:
    return f"sandbox.{hosted.domain}."


def cookie_headers(
    hosted: HostedIntegration, cookies: Mapping[str, str]
) -> list[pb.Header]:
    """Return the header with a request's cookies that are the integration's, if any."""
    prefix, jar = _prefix(hosted), SimpleCookie()
    pairs = [
        f"{name.removeprefix(prefix)}={jar.value_encode(value)[1]}"
        for name, value in cookies.items()
        if name.startswith(prefix) and not has_token(hosted.hass, value)
    ]
    text = "; ".join(pairs).encode(errors="replace")
    return [pb.Header(name=b"Cookie", value=text)] if pairs else []


def cookies_to_set(
    hosted: HostedIntegration, path: str, headers: Iterable[pb.Header]
) -> Iterator[str]:
    """Yield the cookies that a response at a path sets, as a browser is to get them."""
    root = "/api/" if path.startswith("/api/") else "/"
    name = path.removeprefix(root).partition("/")[0]
    for header in headers:
        if header.name.lower() != b"set-cookie":
            continue
        is_own_path = (
            hosted.has_namespace
            and is_named_for(name, hosted.domain)
            and name.replace("-", "_").isidentifier()
        )
        if is_own_path and (cookie := _renamed(hosted, root + name, header.value)):
            yield cookie
        else:
            hosted.gaps.async_add("setting a cookie at", root + name)


def _renamed(hosted: HostedIntegration, path: str, header: bytes) -> str | None:
    names = hosted.hass.data.setdefault(_NAMES, {}).setdefault(hosted.domain, set())
    if len(header) > MAX_COOKIE_BYTES:
        return None
    try:
        [cookie] = SimpleCookie(header.decode()).values()
        cookie.set(_prefix(hosted) + cookie.key, cookie.value, cookie.coded_value)
        cookie.update({"path": path, "domain": ""})
    except CookieError, ValueError:
        return None
    if len(names | {key := f"{path} {cookie.key}"}) > MAX_COOKIES:
        return None
    names.add(key)
    return cookie.OutputString()
