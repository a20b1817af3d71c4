"""The proxies and package indexes that main's own configuration names."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
import tomllib

from homeassistant.core import HomeAssistant

from sandbox_protocol.messages.keeper_pb2 import Question
from sandbox_protocol.network import Zone, canonical

from .fields import fields_in
from .landmarks import async_guard_at
from .resolver import resolver_of
from .targets import Location, Target


def proxies_in(environment: Mapping[str, str]) -> set[Target]:
    """Return the proxies that a process with these variables would use."""
    return _targets(
        value if "://" in value else f"http://{value}"
        for name, value in environment.items()
        if name.lower().endswith("_proxy") and name.lower() != "no_proxy"
    )


def installer_targets(environment: Mapping[str, str]) -> set[Target]:
    """Return where an installer with these variables gets packages. This blocks."""
    texts = [value for name, value in environment.items() if name.startswith("UV_")]
    if config := environment.get("UV_CONFIG_FILE"):
        # uv says what is wrong with its file.
        with suppress(OSError, ValueError):
            settings = tomllib.loads(Path(config).read_text("utf-8"))
            texts += (str(each.value) for each in fields_in(settings))
    # A variable may list several, each with a name and `=` before it.
    words = (word for text in texts for word in text.replace(",", " ").split())
    urls = (word.partition("://") for word in words if "://" in word)
    return proxies_in(environment) | _targets(
        f"{before.rpartition('=')[2]}://{after}" for before, _, after in urls
    )


async def async_answer_installer(
    hass: HomeAssistant, targets: Collection[Target], question: Question
) -> bool:
    """Let an installer reach its targets, and nothing else that is closed."""
    if not question.HasField("connect"):
        return False
    resolver, wanted = resolver_of(hass), question.connect
    address = canonical(wanted.address)
    resolver.note_zone(address, zone := Zone(wanted.zone))
    hosts = (each.host for each in targets if each.port == wanted.port)
    return not await async_guard_at(hass, address, wanted.port) and (
        zone is not Zone.MACHINE or await resolver.async_has(hosts, address)
    )


def _targets(urls: Iterable[str]) -> set[Target]:
    found: set[Target] = set()
    for url in urls:
        with suppress(ValueError):
            location = Location.parse(url)
            found.update(Target(location.host, each) for each in location.ports)
    return found
