"""The git source of a custom integration, and the resolvers that name one.

This is imported at the very start of booting, so it holds only the public names.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.util.hass_dict import HassKey
from homeassistant.util.signal_type import SignalType


@dataclass(frozen=True, slots=True)
class GitSource:
    """One commit of a repository that serves `URL/archive/COMMIT.tar.gz`.

    The integration is in its `custom_components/DOMAIN`, or else at its root.
    """

    url: str
    commit: str
    """The full sha. A tag, a branch or a short sha pins nothing, and is refused."""


type SourceResolver = Callable[[str], GitSource | None]

DATA_RESOLVERS: HassKey[list[tuple[SourceResolver, frozenset[str]]]] = HassKey(
    "sandbox.source_resolvers"
)
SIGNAL_RESOLVERS: SignalType[()] = SignalType("sandbox_source_resolvers")


@callback
def async_register_sandbox_source_resolver(
    hass: HomeAssistant, resolver: SourceResolver, *, domains: Iterable[str] = ()
) -> CALLBACK_TYPE:
    """Let `resolver` name the source of custom domains, and return how to undo that.

    It is called in the event loop, for each custom domain that is in a sandbox or has
    no code, and for `domains`. It returns None for one that it does not know. The first
    resolver to answer wins. Register again to have changed answers noticed.
    """
    resolvers = hass.data.setdefault(DATA_RESOLVERS, [])
    resolvers.append(registration := (resolver, frozenset(domains)))
    async_dispatcher_send(hass, SIGNAL_RESOLVERS)

    @callback
    def unregister() -> None:
        if registration in resolvers:
            resolvers.remove(registration)

    return unregister
