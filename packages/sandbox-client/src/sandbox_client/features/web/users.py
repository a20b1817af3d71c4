"""The user behind a request or a command, as main describes them."""

from typing import Any

from homeassistant.auth import const as groups
from homeassistant.auth.models import Group, User
from homeassistant.auth.permissions import PermissionLookup, system_policies
from homeassistant.core import HomeAssistant
from homeassistant.helpers import device_registry as dr, entity_registry as er

from sandbox_protocol.messages.web import http_pb2 as pb

# Any other group's policy names other integrations' entities, so it stays on main
# and grants nothing here.
_POLICIES: dict[str, Any] = {
    groups.GROUP_ID_ADMIN: system_policies.ADMIN_POLICY,
    groups.GROUP_ID_READ_ONLY: system_policies.READ_ONLY_POLICY,
    groups.GROUP_ID_USER: system_policies.USER_POLICY,
}


def user_from(hass: HomeAssistant, message: pb.User) -> User:
    """Return a user who has no credentials and no tokens."""
    return User(
        name=message.name if message.HasField("name") else None,
        perm_lookup=PermissionLookup(er.async_get(hass), dr.async_get(hass)),
        id=message.id,
        is_owner=message.is_owner,
        is_active=message.is_active,
        system_generated=message.system_generated,
        groups=[
            Group(name=None, policy=_POLICIES.get(each, {}), id=each)
            for each in message.group_ids
        ],
    )
