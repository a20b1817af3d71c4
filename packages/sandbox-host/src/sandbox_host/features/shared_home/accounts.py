"""Tells a child of the home's users, and keeps the system users that are its own."""

import asyncio
from collections.abc import Iterable
from datetime import timedelta

from homeassistant.auth.const import GROUP_ID_READ_ONLY, GROUP_ID_USER
from homeassistant.auth.models import RefreshToken, User
from homeassistant.exceptions import HomeAssistantError

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.shared_home import accounts_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.grants import USERS, Kind

from ...access.accounts import TOKEN_MARK, holder_of, is_among
from ...model.limits import MAX_ACCESS_SECONDS, MAX_ACCOUNT_TOKENS, MAX_ACCOUNTS
from ..base import Feature
from ..lifecycle.set_up_searches import SetUpSearches

_GROUPS = frozenset({GROUP_ID_READ_ONLY, GROUP_ID_USER})
_NO_ADMINISTRATOR = "The user of a sandbox cannot be an administrator"


class AccountReader(Feature):
    """Without a grant, a child learns only of those who have just used it."""

    _searches = needs(SetUpSearches)

    def register(self) -> None:
        """Answer the child."""
        self._counting = asyncio.Lock()
        self._signed_in: set[tuple[str, str]] = set()
        """Each integration that has been given a token, and the name of its user."""
        self.peer.on_call(pb.GetUsers, self._async_get)
        self.peer.on_call(pb.WriteAccount, self._async_write)
        self.peer.on_call(pb.RemoveAccount, self._async_remove)
        self.peer.on_call(pb.AddToken, self._async_add_token)
        self.peer.on_push(pb.RemoveToken, self._on_remove_token)

    def grants_changed(self) -> None:
        """Have a set-up repeated if its grant returns, since its tokens have ended."""
        for domain, name in self._signed_in:
            if not self.authority.allows(Kind.ACCOUNT, name):
                self._searches.note_loss(domain, Kind.ACCOUNT, name)

    async def _async_get(self, request: pb.GetUsers) -> pb.Users:
        users = await self.hass.auth.async_get_users()
        if is_one := request.HasField("user_id"):
            users = [each for each in users if each.id == request.user_id]
        if self.authority.allows(Kind.READ, USERS) or (
            is_one and self.peer.contexts.has_caller(request.user_id)
        ):
            return self._describe(users)
        own = list(filter(self.authority.owns_account, users))
        # One system user is more likely its own, which it asks for when it signs in.
        if len(own) < len(users) and not (is_one and users[0].system_generated):
            self._searches.ask(request.integration, Kind.READ, USERS)
        return self._describe(own, is_complete=is_one and own == users)

    def _describe(self, users: Iterable[User], *, is_complete: bool = True) -> pb.Users:
        answer = pb.Users(is_complete=is_complete)
        for each in users:
            answer.users.add(
                id=each.id,
                name=each.name,
                is_owner=each.is_owner,
                is_active=each.is_active,
                system_generated=each.system_generated,
                group_ids=[group.id for group in each.groups],
            )
            if self.authority.owns_account(each):
                answer.tokens.extend(map(self._hand_over, self._tokens_of(each)))
                answer.local_only.extend([each.id] if each.local_only else [])
        return answer

    def _tokens_of(self, user: User) -> list[RefreshToken]:
        """Return those that the child has made. Any other was never its to see."""
        tokens = () if user.is_admin else user.refresh_tokens.values()
        return [each for each in tokens if self.authority.hosts(holder_of(each) or "")]

    async def _async_own(self, user_id: str) -> User:
        user = await self.hass.auth.async_get_user(user_id)
        if user is None or not self.authority.owns_account(user):
            raise HomeAssistantError("A sandbox can change only its own system users")
        return user

    async def _async_write(self, request: pb.WriteAccount) -> pb.Users:
        auth, name, groups = self.hass.auth, request.name, sorted({*request.group_ids})
        if not _GROUPS.issuperset(groups):
            raise HomeAssistantError(_NO_ADMINISTRATOR)
        if not self.authority.allows(Kind.ACCOUNT, name):
            self._searches.ask(request.integration, Kind.ACCOUNT, name)
            return pb.Users()
        if request.HasField("user_id"):
            user = await self._async_own(request.user_id)
            is_active = request.is_active
            await auth.async_update_user(
                user,
                name=name,
                is_active=None if is_active == user.is_active else is_active,
                group_ids=groups,
                local_only=request.local_only,
            )
            return self._describe([user])
        async with self._counting:
            names = self.authority.granted(Kind.ACCOUNT)
            users = await auth.async_get_users()
            if sum(is_among(each, names) for each in users) >= MAX_ACCOUNTS:
                raise ProtocolError(f"A sandbox may have {MAX_ACCOUNTS} system users")
            user = await auth.async_create_system_user(
                name, group_ids=groups, local_only=request.local_only
            )
        return self._describe([user])

    async def _async_remove(self, request: pb.RemoveAccount) -> None:
        await self.hass.auth.async_remove_user(await self._async_own(request.user_id))

    async def _async_add_token(self, request: pb.AddToken) -> pb.Token:
        if not 0 < request.access_seconds <= MAX_ACCESS_SECONDS:
            raise ProtocolError(f"An access token may last {MAX_ACCESS_SECONDS} s")
        async with self._counting:
            # It may have made the user before it was moved to a sandbox.
            user = await self.hass.auth.async_get_user(request.user_id)
            is_fit = user and user.system_generated and not user.is_admin
            if user and is_fit and not self.authority.owns_account(user):
                self._searches.ask(request.integration, Kind.ACCOUNT, user.name or "")
                return pb.Token()
            user = await self._async_own(request.user_id)
            if user.is_admin:
                raise HomeAssistantError(_NO_ADMINISTRATOR)
            if len(user.refresh_tokens) >= MAX_ACCOUNT_TOKENS:
                raise ProtocolError(f"A user may have {MAX_ACCOUNT_TOKENS} tokens")
            token = await self.hass.auth.async_create_refresh_token(
                user,
                client_name=TOKEN_MARK + request.integration,
                access_token_expiration=timedelta(seconds=request.access_seconds),
            )
        return self._hand_over(token)

    def _on_remove_token(self, message: pb.RemoveToken) -> None:
        token = self.hass.auth.async_get_refresh_token(message.id)
        if token and self.authority.hosts(holder_of(token) or ""):
            self.hass.auth.async_remove_refresh_token(token)

    def _hand_over(self, token: RefreshToken) -> pb.Token:
        self._signed_in.add((holder_of(token) or "", token.user.name or ""))
        return pb.Token(
            user_id=token.user.id,
            id=token.id,
            token=token.token,
            jwt_key=token.jwt_key,
            access_seconds=token.access_token_expiration.total_seconds(),
        )
