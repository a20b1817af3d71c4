"""Has each sandbox take its part in "check configuration"."""

import asyncio

from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.check_config import HomeAssistantConfig

from sandbox_protocol.messages.configuration import configuration_pb2 as pb
from sandbox_protocol.text import printable

from ...ha.checking import open_check
from ...model.limits import CHECK_SECONDS, MAX_FINDINGS
from ...model.yaml_sections import Section, named_in, read_config, section_of
from ..hosted import DATA_HOSTED, HostedIntegration


def add_to_checks(hass: HomeAssistant) -> None:
    """Have each check of the configuration ask the sandboxes too."""
    open_check(hass, async_add_findings)


async def async_add_findings(hass: HomeAssistant, result: HomeAssistantConfig) -> None:
    """Add what the sandboxes find in their sections to main's own result."""
    by_domain = hass.data.get(DATA_HOSTED, {})
    if not (domains := sorted(named_in(result) & by_domain.keys())):
        return
    config_dir = hass.config.config_dir
    try:
        config = await hass.async_add_executor_job(read_config, config_dir)
    except (HomeAssistantError, OSError) as err:
        result.add_error(f"The configuration changed while it was checked: {err}")
        return
    checks = (
        _async_check(by_domain[each], section_of(config, [each], config_dir))
        for each in domains
    )
    for domain, findings in zip(domains, await asyncio.gather(*checks), strict=True):
        for message in findings.errors[:MAX_FINDINGS]:
            result.add_error(printable(message), domain)
        for message in findings.warnings[:MAX_FINDINGS]:
            result.add_warning(printable(message), domain)


async def _async_check(hosted: HostedIntegration, section: Section) -> pb.Findings:
    try:
        async with asyncio.timeout(CHECK_SECONDS):
            peer = await hosted.async_peer()
            request = pb.CheckSection(
                integration=hosted.domain,
                section=section.message(peer.values),
            )
            return await peer.call(request, pb.Findings)
    except TimeoutError:
        cause = f"its sandbox did not answer within {CHECK_SECONDS} s"
    except Exception as err:  # noqa: BLE001
        cause = str(err)
    # Only a warning, since a restart may be just what a broken sandbox needs.
    warning = f"The configuration of {hosted.domain} was not checked: {cause}"
    return pb.Findings(warnings=[printable(warning)])
