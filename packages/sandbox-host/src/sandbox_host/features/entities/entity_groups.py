"""The group of an entity that stands for others, such as a room of lights."""

from homeassistant.const import ATTR_GROUP_ENTITIES
from homeassistant.helpers.group import GenericGroup, Group, get_group_entities

from sandbox_protocol.messages.entities.entities_pb2 import AddEntity
from sandbox_protocol.tables.grants import Kind

from .proxy import ProxyEntity


def group_of(proxy: ProxyEntity, request: AddEntity) -> Group | None:
    """Return the proxy's group, of the kind that the real entity has."""
    if request.group == AddEntity.GROUP_EXPANDED:
        return _ExpandedGroup(proxy)
    return _ShownGroup(proxy) if request.group == AddEntity.GROUP_SHOWN else None


class _ShownGroup(Group):
    """Has the members that the entity's state shows."""

    def __init__(self, proxy: ProxyEntity) -> None:
        Group.__init__(self, proxy)
        self.proxy = proxy

    @property
    def member_entity_ids(self) -> list[str]:
        return self.shown()

    def shown(self) -> list[str]:
        members = self.proxy.attributes.value.get(ATTR_GROUP_ENTITIES)
        listed = members if isinstance(members, list) else ()
        return [each.lower() for each in listed if isinstance(each, str)]


class _ExpandedGroup(_ShownGroup, GenericGroup):
    """Home Assistant runs an action on its members, so each takes a grant.

    Nested ones are flattened here, since Home Assistant would follow a cycle for ever.
    """

    @property
    def member_entity_ids(self) -> list[str]:
        groups = get_group_entities(self.proxy.hass)
        members, seen = [], {self.proxy.entity_id}
        ahead = self.granted()[::-1]
        while ahead:
            if (entity_id := ahead.pop()) in seen:
                continue
            seen.add(entity_id)
            inner = groups.get(entity_id)
            if inner and isinstance(inner.group, _ExpandedGroup):
                ahead += inner.group.granted()[::-1]
            else:
                members.append(entity_id)
        return members

    def granted(self) -> list[str]:
        proxy, granted = self.proxy, []
        authority = proxy.peer.authority
        for each in self.shown():
            if authority.may_use_entity(Kind.CONTROL, each):
                granted.append(each)
            elif proxy.hass.states.get(each):
                authority.ask(proxy.integration, Kind.CONTROL, each)
        return granted
