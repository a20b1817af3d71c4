"""The proxies and package indexes that a machine's own configuration names."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

from homeassistant.core import HomeAssistant

from sandbox_protocol.messages.keeper_pb2 import Question
from sandbox_protocol.network import Zone, canonical
from sandbox_protocol.network.package_sources import installer_urls, proxy_urls

from .landmarks import async_guard_at
from .resolver import Resolver, resolver_of
from .targets import Location, Target


def proxies_in(environment: Mapping[str, str]) -> set[Target]:
    """Return the proxies that a process with these variables would use."""
    return targets_of(proxy_urls(environment))


def installer_targets(environment: Mapping[str, str]) -> set[Target]:
    """Return where an installer with these variables gets packages. This blocks."""
    return targets_of(installer_urls(environment))


async def async_answer_installer(
    hass: HomeAssistant,
    targets: Collection[Target],
    question: Question,
    resolver: Resolver | None = None,
) -> bool:
    """Let an installer reach its targets, and nothing else that is closed.

    `resolver` is that of its machine, unless that is main's.
    """
    if not question.HasField("connect"):
        return False
    resolver, wanted = resolver or resolver_of(hass), question.connect
    address = canonical(wanted.address)
    resolver.note_zone(address, zone := Zone(wanted.zone))
    hosts = (each.host for each in targets if each.port == wanted.port)
    return not await async_guard_at(resolver, address, wanted.port) and (
        zone is not Zone.MACHINE or await resolver.async_has(hosts, address)
    )


def targets_of(urls: Iterable[str]) -> set[Target]:
    """Return where these URLs lead, as far as they can be read."""
    found: set[Target] = set()
    for url in urls:
        with suppress(ValueError):
            location = Location.parse(url)
            found.update(Target(location.host, each) for each in location.ports)
    return found
