"""The one repair issue that names all that an integration loses in its sandbox."""

from collections.abc import Iterable

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir
from homeassistant.loader import Integration

from sandbox_protocol.tables.capabilities import CAPABILITIES
from sandbox_protocol.text import one_line

from ...model.const import DOMAIN
from ...model.issues import async_raise_issue
from ...model.limits import MAX_GAPS
from ...util.markdown import code
from ...util.phrases import detail, translated

# The issue's text, by whether there are gaps, and capabilities that are off.
_KEYS = {
    (True, False): "gaps",
    (False, True): "changes",
    (True, True): "gaps_and_changes",
}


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
    def async_remove(self, kind: str, name: str) -> None:
        """Take out a gap that the user has closed."""
        if self._gaps.pop((kind, one_line(name, 300)), True) is None:
            self.async_hide()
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
        if not (key := _KEYS.get((bool(self._gaps), bool(self._missed)))):
            return
        lines = [f"- {code(self._in_words(*each))}" for each in self._gaps]
        placeholders = {
            "integration": self._domain,
            "group": self.group,
            "gaps": "\n".join([*lines, "- …"] if self._cut_short else lines),
        }
        if self._missed:
            labels = sorted(
                translated(self._hass, "capability", each) or CAPABILITIES[each].label
                for each in self._missed
            )
            placeholders["missed"] = "\n".join(f"- {each}" for each in labels)
        async_raise_issue(
            self._hass,
            key,
            placeholders,
            issue_id=f"gaps_{self._domain}",
            data={"integration": self._domain},
            is_fixable=True,
            issue_domain=self._domain,
        )

    def _in_words(self, kind: str, name: str) -> str:
        name = detail(self._hass, name)
        return translated(self._hass, "gap", kind, name=name) or f"{kind} {name}"

    @callback
    def async_hide(self) -> None:
        """Withdraw the issue."""
        ir.async_delete_issue(self._hass, DOMAIN, f"gaps_{self._domain}")
