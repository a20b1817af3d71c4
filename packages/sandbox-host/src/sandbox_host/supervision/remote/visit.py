"""One connection from a client that has proved its key, from its greeting on."""

import logging

from google.protobuf.message import Message
from homeassistant.const import __version__
from homeassistant.core import HomeAssistant

from sandbox_protocol import HandshakeError, ProtocolError
from sandbox_protocol.limits import UPDATE_DETAIL_CHARS
from sandbox_protocol.link.codes import Key
from sandbox_protocol.link.secure import Connection
from sandbox_protocol.messages.remote.greeting_pb2 import Answer, Greeting, Hello
from sandbox_protocol.text import one_line
from sandbox_protocol.wire.handshake import MAX_PROTOCOL

from ...util.spelling import folded
from .machine import STOPPING, RemoteMachine
from .machines import Machines, Pass
from .updates import async_fits, async_send_release

_LOGGER = logging.getLogger(__name__)

_MAX_NAME_CHARS = 100


class Visit:
    """Answers the greeting, and gives the connection to the group's link."""

    def __init__(
        self,
        hass: HomeAssistant,
        machines: Machines,
        connection: Connection,
        address: str,
    ) -> None:
        """Take a connection whose greeting has no answer yet."""
        self._hass = hass
        self._machines = machines
        self._connection = connection
        self._address = address

    async def async_serve(self, held: Pass, greeting: Greeting) -> None:
        """Return when the connection is of no more use."""
        greeting.hello.DiscardUnknownFields()
        _tidy(hello := greeting.hello)
        answer = Answer(group=held.group, home_assistant=__version__)
        if folded(greeting.group) != folded(held.group):
            answer.verdict = Answer.VERDICT_MISTAKEN
            answer.reason = (
                f"The {'pairing code' if held.is_code else 'key'} is for the sandbox"
                f" {held.group!r}, but --name says {one_line(greeting.group)!r}"
            )
            await self._async_send(answer)
            return
        fits = await async_fits(self._hass, hello.installation)
        hello.installation.ClearField("code")
        try:
            machine = await self._async_admit(held, greeting)
        except HandshakeError as err:
            answer.verdict, answer.reason = Answer.VERDICT_REFUSED, str(err)
            await self._async_send(answer)
            return
        # Nothing is awaited from here until the machine knows its client.
        if fits and hello.protocol == MAX_PROTOCOL:
            await self._async_link(machine, greeting, answer)
        else:
            await self._async_update(machine, greeting, answer)

    async def _async_admit(self, held: Pass, greeting: Greeting) -> RemoteMachine:
        """Return the machine that the client may be, or raise `HandshakeError`."""
        if held.is_code:
            held = await self._async_pair(held, greeting)
        while True:
            machine = self._machines.get(held.group)
            if not machine or self._machines.find(held.key.id) != held:
                raise HandshakeError("This machine was unpaired")
            if self._hass.is_stopping:
                raise HandshakeError(STOPPING)
            if greeting.instance == machine.instance:
                if greeting.attempt <= machine.attempt:
                    raise HandshakeError("A later greeting has overtaken this one")
                return machine
            if not (machine.link and machine.link.is_connected):
                return machine
            if await machine.link.async_is_alive():
                raise self._rivalry(machine, greeting.hello)

    async def _async_pair(self, code: Pass, greeting: Greeting) -> Pass:
        try:
            key = Key.checked(greeting.new_key_id, greeting.new_secret)
        except ValueError as err:
            raise ProtocolError("The client has a code, and offers no key") from err
        try:
            return await self._machines.async_pair(
                code, key, greeting.hello, self._address
            )
        except OSError as err:
            raise HandshakeError(
                f"Home Assistant cannot store the pairing: {err.strerror}"
            ) from err

    def _rivalry(self, machine: RemoteMachine, hello: Hello) -> HandshakeError:
        first = _named(machine.hello or Hello(), machine.address)
        second = _named(hello, self._address)
        if not machine.rival:
            _LOGGER.warning(
                "Sandbox %s runs on %s. %s has the same key, and is turned away",
                *(machine.group, first, second),
            )
        machine.async_name_rival(second)
        return HandshakeError(
            f"Another client with the same key is connected, on {first}. Stop one of"
            " the two"
        )

    def _meet(
        self, machine: RemoteMachine, greeting: Greeting, *, is_outdated: bool
    ) -> None:
        is_new = (greeting.hello, self._address) != (machine.hello, machine.address)
        is_rival = machine.rival and greeting.instance != machine.instance
        machine.async_meet(greeting, self._address, is_outdated=is_outdated)
        if is_rival:
            machine.async_name_rival("")
        if is_new:
            self._hass.async_create_task(self._machines.async_remember(machine))

    async def _async_link(
        self, machine: RemoteMachine, greeting: Greeting, answer: Answer
    ) -> None:
        link = machine.link
        if not link or greeting.link != machine.link_id:
            link = machine.async_new_link()
        self._meet(machine, greeting, is_outdated=False)
        answer.verdict, answer.link = Answer.VERDICT_LINKED, machine.link_id
        await self._async_send(answer)
        reason = await link.async_carry(self._connection)
        _LOGGER.debug("Sandbox %s has lost a connection: %s", machine.group, reason)

    async def _async_update(
        self, machine: RemoteMachine, greeting: Greeting, answer: Answer
    ) -> None:
        machine.async_end_link("The client has begun anew")
        installed = greeting.hello.installation
        # One that is about to come back with main's release is only away.
        is_stuck = bool(installed.failure.cause) or not installed.will_update
        self._meet(machine, greeting, is_outdated=is_stuck)
        answer.verdict = Answer.VERDICT_OUTDATED
        if not installed.will_update:
            machine.async_announce()
            await self._async_send(answer)
            return
        async with machine.async_updating():
            await self._async_send(answer)
            await async_send_release(self._hass, self._connection)

    async def _async_send(self, answer: Answer) -> None:
        await self._connection.async_send(answer.SerializeToString())


def _named(hello: Hello, address: str) -> str:
    return f"{hello.host_name} ({address})"


def _tidy(message: Message) -> None:
    """Make a client's words fit to show."""
    for field, value in message.ListFields():
        if isinstance(value, Message):
            _tidy(value)
        elif isinstance(value, str):
            limit = UPDATE_DETAIL_CHARS if field.name == "detail" else _MAX_NAME_CHARS
            setattr(message, field.name, one_line(value, limit))
