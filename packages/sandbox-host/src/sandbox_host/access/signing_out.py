"""Ends an integration's sign-ins with its grant, whether or not its sandbox runs."""

from homeassistant.core import HomeAssistant
from homeassistant.helpers.dispatcher import async_dispatcher_connect

from sandbox_protocol.tables.grants import Kind

from .accounts import holder_of, is_among
from .grants.store import DATA_GRANTS, SIGNAL_GRANTS
from .inventory import Inventory


async def async_follow_grants(hass: HomeAssistant, inventory: Inventory) -> None:
    """Look at each change, and now, since a grant may have gone while main was down."""

    def names_of(domain: str) -> frozenset[str]:
        group = (domain, *inventory.neighbours(domain))
        return hass.data[DATA_GRANTS].values(group, Kind.ACCOUNT)

    async def async_sign_out(_: str = "") -> None:
        for user in await hass.auth.async_get_users():
            for token in list(user.refresh_tokens.values()):
                holder = holder_of(token)
                if holder and not is_among(user, names_of(holder)):
                    hass.auth.async_remove_refresh_token(token)

    async_dispatcher_connect(hass, SIGNAL_GRANTS, async_sign_out)
    await async_sign_out()
