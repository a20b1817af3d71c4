"""Lets a child sign in with OAuth2, through main's credentials and main's callback."""

from pathlib import PurePath
import re
from typing import Any, NoReturn

from homeassistant.components import application_credentials as credentials
from homeassistant.const import EVENT_COMPONENT_LOADED
from homeassistant.core import Event, HomeAssistant
from homeassistant.helpers.config_entry_oauth2_flow import (
    ImplementationUnavailableError,
)
import jwt

from sandbox_protocol import ProtocolError
from sandbox_protocol.folders.nofollow import read_file
from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.messages.flows import oauth_pb2 as pb

from ...ha.components import oauth as seam
from ...model.errors import SandboxUnavailableError
from ...model.limits import MAX_CREDENTIAL_BYTES, MAX_CREDENTIALS, MAX_DATA_FILE_BYTES
from ..base import Feature
from ..hosted import HostedIntegration

_JWT = re.compile(r"(?<![\w-])eyJ[\w-]+\.[\w-]+\.[\w-]+", re.ASCII)
_MY = "my"

_CODE_GRANT = ("async_get_auth_implementation", "async_get_authorization_server")
_DEVICE_GRANT = (
    "async_get_device_flow_authorization_server",
    "async_get_device_flow_client_credential",
)


def credentials_members(hosted: HostedIntegration) -> dict[str, Any]:
    """Return the functions of the `application_credentials` platform. This blocks.

    The frontend asks about all integrations at once, and that must start no process.
    So the source tells the kind of grant, and only a running child has placeholders.
    """
    try:
        name = PurePath(f"{credentials.DOMAIN}.py")
        source = read_file(hosted.folder, name, MAX_DATA_FILE_BYTES)
    except OSError:
        source = b""
    grant = _DEVICE_GRANT if _DEVICE_GRANT[0].encode() in source else _CODE_GRANT

    async def async_refuse(*args: Any) -> NoReturn:
        raise ImplementationUnavailableError(f"{hosted.domain} runs in a sandbox")

    async def async_get_placeholders(hass: HomeAssistant) -> Any:
        peer = hosted.running_peer
        try:
            if peer:
                request = pb.GetPlaceholders(domain=hosted.domain)
                return {
                    str(key): str(value)
                    for key, value in (await peer.async_ask(request)).items()
                }
        except SandboxUnavailableError:
            pass
        return {}

    members: dict[str, Any] = dict.fromkeys(grant, async_refuse)
    if b"async_get_description_placeholders" in source:
        members["async_get_description_placeholders"] = async_get_placeholders
    return members


class OAuthBridge(Feature):
    """Gives each integration its own application credentials, and no other's."""

    def register(self) -> None:
        """Take the child's requests."""
        self.peer.on_call(pb.GetOffers, self._async_get_offers)
        self.peer.on_call(pb.Credential, self._async_import)
        self.peer.on_call(pb.UseImplementation, self._async_use)

    def start(self) -> None:
        """Have the child choose the redirect that main would."""
        if _MY in self.hass.config.components:
            self.peer.push(pb.UseMyRedirect())
        else:
            self.listen(EVENT_COMPONENT_LOADED, self._on_loaded)

    def signed(self, url: str, flow_id: str) -> str:
        """Return an authorisation URL whose state leads main's callback to one flow."""

        def sign(match: re.Match[str]) -> str:
            try:
                state = jwt.decode(match[0], options={"verify_signature": False})
            except jwt.InvalidTokenError:
                return match[0]
            is_own = state.get("flow_id") == flow_id
            return seam.sign(self.hass, state) if is_own else match[0]

        return _JWT.sub(sign, url)

    def _on_loaded(self, event: Event) -> None:
        if event.data["component"] == _MY:
            self.peer.push(pb.UseMyRedirect())

    def _credentials(self, domain: str) -> dict[str, credentials.ClientCredential]:
        stored = self.hass.data.get(credentials.DATA_COMPONENT)
        return stored.async_client_credentials(domain) if stored else {}

    async def _async_offered(self, domain: str) -> dict[str, Any]:
        return await seam.async_offered(self.hass, domain, besides=credentials.DOMAIN)

    async def _async_get_offers(self, request: pb.GetOffers) -> pb.Offers:
        offers = pb.Offers()
        for auth_domain, each in self._credentials(request.domain).items():
            offers.credentials.add(
                domain=request.domain,
                auth_domain=auth_domain,
                client_id=each.client_id,
                client_secret=each.client_secret,
                name=each.name,
            )
        try:
            offered = await self._async_offered(request.domain)
        except ImplementationUnavailableError as err:
            offers.unavailable = str(err)
        else:
            for auth_domain, implementation in offered.items():
                offers.implementations.add(
                    auth_domain=auth_domain, name=implementation.name
                )
        return offers

    async def _async_import(self, request: pb.Credential) -> None:
        stored = self.hass.data.get(credentials.DATA_COMPONENT)
        items = stored.async_items() if stored else []
        if (
            request.ByteSize() > MAX_CREDENTIAL_BYTES
            or sum(each["domain"] == request.domain for each in items)
            >= MAX_CREDENTIALS
        ):
            raise ProtocolError(
                f"An integration may import {MAX_CREDENTIALS} credentials of"
                f" {MAX_CREDENTIAL_BYTES} bytes"
            )
        credential = credentials.ClientCredential(
            request.client_id, request.client_secret, request.name or None
        )
        await credentials.async_import_client_credential(
            self.hass, request.domain, credential, request.auth_domain
        )

    async def _async_use(self, request: pb.UseImplementation) -> Value:
        offered = await self._async_offered(request.domain)
        if (implementation := offered.get(request.auth_domain)) is None:
            raise seam.UnknownImplementationError
        match request.WhichOneof("step"):
            case "flow_id":
                self.authority.require_flow(flow_id := request.flow_id)
                result = await implementation.async_generate_authorize_url(flow_id)
            case "resolve":
                data = self.values.decode(request.resolve)
                result = await implementation.async_resolve_external_data(data)
            case _:
                token = self.values.decode_dict(request.refresh)
                with seam.classed_token_errors():
                    result = await implementation.async_refresh_token(token)
        return self.answer(result)
