"""Answers an integration that looks up the home's users."""

from collections.abc import Callable
from functools import partial
from typing import Any

from homeassistant.auth.models import User

from sandbox_protocol.messages.shared_home import accounts_pb2 as pb
from sandbox_protocol.ordering import needs

from ..actions.services import ServiceMirror
from ..base import Feature
from ..reporting.gaps import GapReporter
from ..web.users import user_from

# No grant gives these. They would act on the child's own, empty list.
_OF_SIGN_INS = (
    *("async_create_refresh_token", "async_create_system_user", "async_create_user"),
    *("async_get_refresh_token_by_token", "async_validate_access_token"),
)


class AccountReader(Feature):
    """Leaves Home Assistant's own checks of a caller as they are."""

    gaps = needs(GapReporter)
    # It makes `hass.auth`.
    _after_services = needs(ServiceMirror)

    async def async_start(self) -> None:
        """Take the place of the auth manager's methods."""
        manager: Any = self.hass.auth
        self._async_get_caller = manager.async_get_user
        manager.async_get_user = self._async_get_user
        # The manager's own `async_get_owner` calls this.
        manager.async_get_users = self._async_get_users
        for name in _OF_SIGN_INS:
            setattr(manager, name, partial(self._on_sign_in, getattr(manager, name)))

    async def _async_get_user(self, user_id: str) -> User | None:
        if who := self.gaps.asker():
            request = pb.GetUsers(integration=who, user_id=user_id or "")
            answer = await self.channel.call(request, pb.Users)
            if answer.is_complete:
                return next((user_from(self.hass, e) for e in answer.users), None)
        caller: User = await self._async_get_caller(user_id)
        return caller

    async def _async_get_users(self) -> list[User]:
        if not (who := self.gaps.asker("homeassistant.auth")):
            return []
        answer = await self.channel.call(pb.GetUsers(integration=who), pb.Users)
        return [user_from(self.hass, each) for each in answer.users]

    def _on_sign_in(self, method: Callable[..., Any], *args: Any, **named: Any) -> Any:
        if who := self.gaps.asker():
            self.gaps.report("direct access to", "your users' sign-ins", who)
        return method(*args, **named)
