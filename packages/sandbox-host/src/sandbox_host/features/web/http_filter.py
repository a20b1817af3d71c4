"""What of a request a child may see, and what of its response a browser may."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
import re
from urllib.parse import unquote_plus

from aiohttp import hdrs
from homeassistant.auth.models import User
from homeassistant.components.http.auth import SIGN_QUERY_PARAM
from homeassistant.core import Context, HomeAssistant
import jwt
from multidict import CIMultiDict, MultiMapping

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.web import http_pb2 as pb

from ..contexts import Contexts

# The starts of the headers with which a browser, the Supervisor or a common
# authenticating proxy proves who is asking. A referrer may be a signed URL.
_CREDENTIALS = (
    "cf-access-",
    "cookie",
    "proxy-authorization",
    "referer",
    "x-amzn-oidc-",
    "x-auth-request-",
    "x-authentik-",
    "x-forwarded-access-token",
    "x-goog-iap-",
    "x-ha-access",
    "x-hassio-key",
    "x-ingress-path",
    "x-pomerium-",
    "x-supervisor-token",
)

# The starts of the headers that act on main's whole origin, or on its connection.
_MAINS = (
    "access-control-",
    "alt-svc",
    "clear-site-data",
    "connection",
    "date",
    "keep-alive",
    "nel",
    "report-to",
    "server",
    "service-worker-allowed",
    "set-cookie",
    "strict-transport-security",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "x-accel-",
    "x-content-type-options",
    "x-sendfile",
)

_JWT = re.compile(r"(?<![\w-])eyJ[\w-]+\.[\w-]+\.[\w-]+")
_HEADER_NAME = re.compile(rb"[\w!#$%&'*+.^`|~-]+")


def describe_user(user: User, contexts: Contexts) -> pb.User:
    """Return what a child may know of a user."""
    return pb.User(
        id=user.id,
        name=user.name,
        is_owner=user.is_owner,
        is_active=user.is_active,
        system_generated=user.system_generated,
        group_ids=[group.id for group in user.groups],
        context=contexts.hand_down(Context(user_id=user.id)),
    )


def request_headers(
    hass: HomeAssistant, headers: MultiMapping[str], is_authenticated: bool
) -> Iterator[pb.Header]:
    """Return a request's headers, less those that prove who a user is."""
    withheld: tuple[str, ...] = _CREDENTIALS
    # A device's own secret for the integration passes. What a browser sends by
    # itself is its user's password for a proxy.
    if is_authenticated or "Sec-Fetch-Mode" in headers:
        withheld += ("authorization",)
    for name, value in headers.items():
        if not name.lower().startswith(withheld) and not has_token(hass, value):
            yield pb.Header(name=_raw(name), value=_raw(value))


def request_target(
    hass: HomeAssistant, path: str, query: str, signature: str | None = None
) -> bytes:
    """Return a path and its raw query, with no token and no signature but this one."""
    pairs = [
        pair
        for pair in query.split("&")
        if unquote_plus(pair.partition("=")[0]) != SIGN_QUERY_PARAM
        and not has_token(hass, unquote_plus(pair))
    ]
    if signature:
        pairs.append(f"{SIGN_QUERY_PARAM}={signature}")
    kept = "&".join(pairs)
    return _raw(f"{path}?{kept}" if kept else path)


def response_headers(
    headers: Iterable[pb.Header], *, may_run_scripts: bool = False
) -> CIMultiDict[str]:
    """Return a child's headers, made harmless to main's origin."""
    kept: CIMultiDict[str] = CIMultiDict()
    for header in headers:
        if not _HEADER_NAME.fullmatch(header.name):
            raise ProtocolError("A response has a malformed header")
        if not (name := header.name.decode()).lower().startswith(_MAINS):
            kept.add(name, header.value.decode(errors="replace"))
    if lengths := kept.popall(hdrs.CONTENT_LENGTH, None):
        if not lengths[0].isascii() or not lengths[0].isdecimal():
            raise ProtocolError("A response has a malformed length")
        kept[hdrs.CONTENT_LENGTH] = lengths[0]
    if not may_run_scripts:
        # A browser enforces every policy, so one of the child's can only add to this.
        kept.add("Content-Security-Policy", "sandbox")
    kept["X-Content-Type-Options"] = "nosniff"
    return kept


def has_token(hass: HomeAssistant, text: str) -> bool:
    """Return whether there is an access token or a signature of main's in `text`."""
    for token in _JWT.findall(text):
        with suppress(jwt.InvalidTokenError):
            issuer = jwt.decode(token, options={"verify_signature": False}).get("iss")
            if hass.auth.async_get_refresh_token(str(issuer)):
                return True
    return False


def _raw(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
