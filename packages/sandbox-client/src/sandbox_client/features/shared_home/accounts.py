"""Answers an integration that looks up users, or has system users of its own."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any

from homeassistant.auth.const import ACCESS_TOKEN_EXPIRATION, GROUP_ID_ADMIN
from homeassistant.auth.models import TOKEN_TYPE_SYSTEM, RefreshToken, User
from homeassistant.exceptions import ConfigEntryNotReady, HomeAssistantError

from sandbox_protocol.messages.shared_home import accounts_pb2 as pb
from sandbox_protocol.ordering import needs

from ..actions.services import ServiceMirror
from ..base import Feature
from ..reporting.gaps import GapReporter
from ..web.users import user_from

# No grant gives these. They would act on the child's own, empty list.
_OF_SIGN_INS = (
    "async_create_user",
    "async_get_refresh_token_by_token",
    "async_validate_access_token",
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
        manager.async_create_system_user = self._async_create
        manager.async_update_user = self._async_update
        manager.async_remove_user = self._async_remove
        manager.async_create_refresh_token = self._async_add_token
        manager.async_remove_refresh_token = self._remove_token
        for name in _OF_SIGN_INS:
            setattr(manager, name, partial(self._on_sign_in, getattr(manager, name)))

    async def _async_get_user(self, user_id: str) -> User | None:
        if who := self.gaps.asker():
            request = pb.GetUsers(integration=who, user_id=user_id or "")
            answer = await self.channel.call(request, pb.Users)
            if answer.is_complete:
                return next(iter(self._users_in(answer)), None)
        caller: User = await self._async_get_caller(user_id)
        return caller

    async def _async_get_users(self) -> list[User]:
        if not (who := self.gaps.asker("homeassistant.auth")):
            return []
        answer = await self.channel.call(pb.GetUsers(integration=who), pb.Users)
        return self._users_in(answer)

    def _users_in(self, answer: pb.Users) -> list[User]:
        users = {each.id: user_from(self.hass, each) for each in answer.users}
        for user_id in answer.local_only:
            users[user_id].local_only = True
        for each in answer.tokens:
            _keep_token(users[each.user_id], each)
        return list(users.values())

    async def _async_create(
        self,
        name: str,
        *,
        group_ids: list[str] | None = None,
        local_only: bool | None = None,
    ) -> User:
        return await self._async_write(
            pb.WriteAccount(name=name, group_ids=group_ids, local_only=bool(local_only))
        )

    async def _async_update(
        self,
        user: User,
        name: str | None = None,
        is_active: bool | None = None,
        group_ids: list[str] | None = None,
        local_only: bool | None = None,
    ) -> None:
        if not user.system_generated:
            self._report_sign_in()
            raise HomeAssistantError("A sandbox can change only its own system users")
        new = await self._async_write(
            pb.WriteAccount(
                user_id=user.id,
                name=name or user.name or "",
                is_active=user.is_active if is_active is None else is_active,
                group_ids=[e.id for e in user.groups]
                if group_ids is None
                else group_ids,
                local_only=user.local_only if local_only is None else local_only,
            )
        )
        for field in ("groups", "is_active", "local_only", "name", "refresh_tokens"):
            setattr(user, field, getattr(new, field))
        user.invalidate_cache()

    async def _async_write(self, request: pb.WriteAccount) -> User:
        request.integration = self.gaps.beneficiary()
        if GROUP_ID_ADMIN in request.group_ids:
            self._report_sign_in()
        if users := self._users_in(await self.channel.call(request, pb.Users)):
            return users[0]
        # A set-up is then tried again, by when the user may have said yes.
        raise ConfigEntryNotReady(f"It needs permission for the user {request.name}")

    async def _async_remove(self, user: User) -> None:
        if not user.system_generated:
            self._report_sign_in()
        await self.channel.call(pb.RemoveAccount(user_id=user.id))

    async def _async_add_token(
        self,
        user: User,
        *_: object,
        access_token_expiration: timedelta = ACCESS_TOKEN_EXPIRATION,
        **__: object,
    ) -> RefreshToken:
        request = pb.AddToken(
            integration=self.gaps.beneficiary(),
            user_id=user.id,
            access_seconds=access_token_expiration.total_seconds(),
        )
        try:
            token = await self.channel.call(request, pb.Token)
        except HomeAssistantError:
            # Without the grant, only main knows whether this is a system user.
            if not user.system_generated:
                self._report_sign_in()
            raise
        if not token.id:
            raise ConfigEntryNotReady("It needs permission for its user")
        return _keep_token(user, token)

    def _remove_token(self, token: RefreshToken) -> None:
        token.user.refresh_tokens.pop(token.id, None)
        self.channel.push(pb.RemoveToken(id=token.id))

    def _report_sign_in(self) -> None:
        if who := self.gaps.asker():
            self.gaps.report("direct access to", "your users' sign-ins", who)

    def _on_sign_in(self, method: Callable[..., Any], *args: Any, **named: Any) -> Any:
        self._report_sign_in()
        return method(*args, **named)


def _keep_token(user: User, message: pb.Token) -> RefreshToken:
    token = user.refresh_tokens[message.id] = RefreshToken(
        user=user,
        client_id=None,
        access_token_expiration=timedelta(seconds=message.access_seconds),
        token_type=TOKEN_TYPE_SYSTEM,
        id=message.id,
        token=message.token,
        jwt_key=message.jwt_key,
    )
    return token
