"""The one repair issue that names all that an integration loses in its sandbox."""

from collections.abc import Iterable

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir
from homeassistant.loader import Integration

from sandbox_protocol.tables.capabilities import CAPABILITIES
from sandbox_protocol.text import one_line

from .const import DOMAIN
from .limits import MAX_GAPS
from .markdown import code


class GapIssue:
    """Collects an integration's gaps: those in its files, and those seen as it runs."""

    def __init__(
        self,
        hass: HomeAssistant,
        integration: Integration,
        group: str,
        known: Iterable[tuple[str, str]],
    ) -> None:
        """Start with what placement found."""
        self._hass = hass
        self._domain = integration.domain
        self.group = group
        self._gaps = dict.fromkeys(known)
        self._cut_short = False
        self._missed: set[str] = set()

    @property
    def found(self) -> list[tuple[str, str]]:
        """Return the kind and the name of each gap."""
        return list(self._gaps)

    @callback
    def async_add(self, kind: str, name: str) -> None:
        """Add a gap to the issue."""
        name = one_line(str(name), 300)
        if (kind, name) in self._gaps or self._cut_short:
            return
        if len(self._gaps) < MAX_GAPS:
            self._gaps[kind, name] = None
        else:
            self._cut_short = True
        self.async_show()

    @callback
    def async_miss(self, capability: str) -> None:
        """Add a capability that the integration uses, and that is off."""
        if capability not in self._missed:
            self._missed.add(capability)
            self.async_show()

    @callback
    def async_show(self) -> None:
        """Raise the issue, if there is anything to name."""
        if not (self._gaps or self._missed):
            return
        lines = [f"- {code(f'{kind} {name}')}" for kind, name in self._gaps]
        placeholders = {
            "integration": self._domain,
            "group": self.group,
            "gaps": "\n".join([*lines, "- …"] if self._cut_short else lines),
        }
        key = "gaps"
        if self._missed:
            key = "gaps_and_changes" if self._gaps else "changes"
            labels = sorted(CAPABILITIES[each].label for each in self._missed)
            placeholders["missed"] = "\n".join(f"- {each}" for each in labels)
        ir.async_create_issue(
            self._hass,
            DOMAIN,
            f"gaps_{self._domain}",
            data={"integration": self._domain},
            is_fixable=True,
            issue_domain=self._domain,
            severity=ir.IssueSeverity.WARNING,
            translation_key=key,
            translation_placeholders=placeholders,
        )

    @callback
    def async_hide(self) -> None:
        """Withdraw the issue."""
        ir.async_delete_issue(self._hass, DOMAIN, f"gaps_{self._domain}")
