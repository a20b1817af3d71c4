"""Gets each integration's own YAML from main, to set up and reload with."""

from collections.abc import Iterable, Iterator
from typing import Any

from homeassistant.config import merge_packages_config
from homeassistant.const import BASE_PLATFORMS, CONF_PACKAGES
from homeassistant.core import DOMAIN as CORE_DOMAIN
from homeassistant.helpers.typing import ConfigType
from homeassistant.util.yaml.objects import NodeDictClass, NodeListClass, NodeStrClass

from sandbox_protocol.messages.configuration import configuration_pb2 as pb
from sandbox_protocol.ordering import needs

from ...ha.configuration import open_configuration, open_reloading
from ..base import Feature
from ..reporting.gaps import GapReporter
from .platforms import PlatformRunner


class SectionKeeper(Feature):
    """Stands in for `configuration.yaml`."""

    gaps = needs(GapReporter)
    platforms = needs(PlatformRunner)

    def register(self) -> None:
        """Answer for the files from now on."""
        open_configuration(self.hass, self)
        self.context.off.attempt("yaml_reload", open_reloading)

    async def async_config_for(self, domain: str) -> ConfigType:
        """Give a hosted integration its own YAML, and start the platforms in it."""
        if config := await self._async_read([domain], afresh=False):
            await self.platforms.async_start_from(domain, config)
        return config

    async def async_read_again(self, reloading: str | None) -> ConfigType:
        """Return the caller's YAML as it is now, or else the group's."""
        hosted = self.context.hosted
        caller = reloading if reloading in hosted else self.gaps.blame()
        return await self._async_read([caller] if caller else hosted, afresh=True)

    def on_invalid(self, domain: str) -> None:
        """Have main go back to the YAML that the integration still runs with."""
        if domain in self.context.hosted:
            self.channel.push(pb.RejectSection(integration=domain))

    def on_failed(self, name: str, link: str | None) -> None:
        """Have main list a failure in its one notification."""
        domain, _, platform = name.partition(".")
        if domain in self.context.hosted:
            self.channel.push(
                pb.SetupFailed(
                    integration=domain,
                    platform=platform if platform in BASE_PLATFORMS else "",
                    link_documentation=bool(link),
                )
            )

    async def _async_read(
        self, integrations: Iterable[str], *, afresh: bool
    ) -> ConfigType:
        request = pb.ReadSection(integrations=integrations, afresh=afresh)
        return await self.async_merged(await self.channel.call(request, pb.Section))

    async def async_merged(self, section: pb.Section, *on_error: Any) -> ConfigType:
        """Return a section as Home Assistant would have it, with packages merged."""
        hass, plain = self.hass, self.values.decode_dict(section.config)
        config = dict(annotate(plain, iter(section.origins), hass.config.config_dir))
        if core := config.get(CORE_DOMAIN):
            await merge_packages_config(hass, config, core[CONF_PACKAGES], *on_error)
            del config[CORE_DOMAIN]
        return config


def annotate(node: Any, origins: Iterator[pb.Origin], config_dir: str) -> Any:
    """Return YAML that knows its files and lines, as if it had been read here."""
    if not isinstance(node, (dict, list, str)):
        return node
    origin = next(origins)
    annotated: Any
    if isinstance(node, dict):
        annotated = NodeDictClass(
            (annotate(key, origins, config_dir), annotate(value, origins, config_dir))
            for key, value in node.items()
        )
    elif isinstance(node, list):
        annotated = NodeListClass(annotate(each, origins, config_dir) for each in node)
    else:
        annotated = NodeStrClass(node)
    if origin.file:
        annotated.__config_file__ = f"{config_dir}/{origin.file}"
        annotated.__line__ = origin.line
    return annotated
