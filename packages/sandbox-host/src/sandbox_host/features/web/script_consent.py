"""Asks an admin to let an integration into the frontend, naming all that it wants."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.singleton import singleton

from ...access.consent import DATA_CONSENT, ISSUE_PREFIX, SIGNAL_CONSENT
from ...model.const import DOMAIN
from ...util.markdown import code


def has_consent(hass: HomeAssistant, domain: str) -> bool:
    """Return whether an integration may run scripts in the frontend."""
    return bool(hass.data[DATA_CONSENT].of(domain))


@callback
def async_want(
    hass: HomeAssistant, domain: str, kind: str, names: Iterable[str]
) -> None:
    """Note all that an integration wants of one kind, and ask unless it is answered."""
    _questions(hass).async_set(domain, kind, list(names))


class _Questions:
    def __init__(self, hass: HomeAssistant) -> None:
        self._hass = hass
        self._wanted: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
        async_dispatcher_connect(hass, SIGNAL_CONSENT, self._async_show)

    @callback
    def async_set(self, domain: str, kind: str, names: list[str]) -> None:
        if names or self._wanted[domain].get(kind):
            self._wanted[domain][kind] = names
            self._async_show(domain)

    @callback
    def _async_show(self, domain: str) -> None:
        hass = self._hass
        names = dict.fromkeys(chain(*self._wanted[domain].values()))
        if hass.data[DATA_CONSENT].of(domain) is not None or not names:
            ir.async_delete_issue(hass, DOMAIN, ISSUE_PREFIX + domain)
            return
        ir.async_create_issue(
            hass,
            DOMAIN,
            ISSUE_PREFIX + domain,
            data={"integration": domain},
            is_fixable=True,
            issue_domain=domain,
            severity=ir.IssueSeverity.WARNING,
            translation_key="frontend",
            translation_placeholders={
                "integration": domain,
                "additions": "\n".join(f"- {code(name)}" for name in names),
            },
        )


@singleton("sandbox.script_questions")
def _questions(hass: HomeAssistant) -> _Questions:
    return _Questions(hass)
