"""Offers the integrations the ways to sign in that main has for them."""

from collections.abc import Sequence
from typing import Any

from homeassistant.components.application_credentials import DOMAIN, ClientCredential
from homeassistant.core import HomeAssistant
from homeassistant.exceptions import ConfigEntryAuthFailed, ConfigEntryNotReady
from homeassistant.helpers import config_entry_oauth2_flow as oauth2

from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.messages.flows import oauth_pb2 as pb
from sandbox_protocol.ordering import needs

from ...ha.components import oauth as seam
from ..base import Feature
from ..lifecycle.integrations import IntegrationRunner

type _Implementations = Sequence[seam.Implementation]


class OAuthProvider(Feature):
    """Stands in for the stored application credentials, and for main's providers."""

    integrations = needs(IntegrationRunner)

    def register(self) -> None:
        """Be the child's providers."""
        self._offers: dict[str, pb.Offers] = {}
        seam.open_collection(self.hass, self)
        # The cloud comes first on main too. The first provider fetches for both.
        oauth2.async_add_implementation_provider(self.hass, "main", self._async_mains)
        oauth2.async_add_implementation_provider(self.hass, DOMAIN, self._async_own)
        self.channel.on_push(
            pb.UseMyRedirect, lambda _: self.hass.config.components.add("my")
        )
        self.channel.on_call(pb.GetPlaceholders, self._async_get_placeholders)

    async def _async_own(self, hass: HomeAssistant, domain: str) -> _Implementations:
        if domain not in self._offers:
            return ()
        return await seam.async_implementations(hass, domain)

    async def _async_mains(self, hass: HomeAssistant, domain: str) -> _Implementations:
        if domain not in self.context.hosted:
            return ()
        request = pb.GetOffers(domain=domain)
        offers = self._offers[domain] = await self.channel.call(request, pb.Offers)
        if offers.HasField("unavailable"):
            raise oauth2.ImplementationUnavailableError(offers.unavailable)
        return [_OnMain(self, domain, each) for each in offers.implementations]

    def async_client_credentials(self, domain: str) -> dict[str, ClientCredential]:
        """Return an integration's credentials, as the stored collection would."""
        return {
            each.auth_domain: ClientCredential(
                each.client_id, each.client_secret, each.name or None
            )
            for each in self._offers.get(domain, pb.Offers()).credentials
        }

    async def async_import_item(self, info: dict[str, str]) -> None:
        """Store a credential from YAML, as the stored collection would."""
        await self.channel.call(pb.Credential(**info))

    async def _async_get_placeholders(self, request: pb.GetPlaceholders) -> Value:
        platform = await self.integrations.async_platform(request.domain, DOMAIN)
        return self.answer(await platform.async_get_description_placeholders(self.hass))


class _OnMain(seam.CodeImplementation):
    """An implementation that main runs, such as the cloud's account linking."""

    def __init__(
        self, feature: Feature, integration: str, offer: pb.Implementation
    ) -> None:
        self._feature = feature
        self._integration = integration
        self._offer = offer

    @property
    def name(self) -> str:
        return self._offer.name

    @property
    def domain(self) -> str:
        return self._offer.auth_domain

    @property
    def service_domain(self) -> str:
        return self._integration

    async def async_generate_authorize_url(self, flow_id: str) -> Any:
        return await self._async_use(flow_id=flow_id)

    async def async_resolve_external_data(self, external_data: Any) -> Any:
        return await self._async_use(resolve=self._feature.values.encode(external_data))

    async def _async_refresh_token(self, token: dict[str, Any]) -> Any:
        return await self._async_use(refresh=self._feature.values.encode(token))

    async def _async_use(self, **step: Any) -> Any:
        domain = self._integration
        request = pb.UseImplementation(domain=domain, auth_domain=self.domain, **step)
        try:
            return await self._feature.async_ask(request)
        except ConfigEntryAuthFailed as err:
            # Integrations catch these classes, which cannot cross with their request.
            raise seam.reauth_error(domain) from err
        except ConfigEntryNotReady as err:
            raise seam.connection_error(domain) from err
