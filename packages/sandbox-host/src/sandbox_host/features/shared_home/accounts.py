"""Tells a child of the home's users."""

from sandbox_protocol.messages.shared_home import accounts_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.grants import USERS, Kind

from ..base import Feature
from ..lifecycle.set_up_searches import SetUpSearches


class AccountReader(Feature):
    """Without a grant, a child learns only of those who have just used it."""

    _searches = needs(SetUpSearches)

    def register(self) -> None:
        """Answer the child."""
        self.peer.on_call(pb.GetUsers, self._async_get)

    async def _async_get(self, request: pb.GetUsers) -> pb.Users:
        users = await self.hass.auth.async_get_users()
        if is_one := request.HasField("user_id"):
            users = [each for each in users if each.id == request.user_id]
        if not (
            self.authority.allows(Kind.READ, USERS)
            or (is_one and self.peer.contexts.has_caller(request.user_id))
        ):
            if users:
                self._searches.ask(request.integration, Kind.READ, USERS)
            return pb.Users()
        answer = pb.Users(is_complete=True)
        for each in users:
            answer.users.add(
                id=each.id,
                name=each.name,
                is_owner=each.is_owner,
                is_active=each.is_active,
                system_generated=each.system_generated,
                group_ids=[group.id for group in each.groups],
            )
        return answer
