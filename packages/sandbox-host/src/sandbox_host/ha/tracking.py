"""Which integration on main follows which entity's state.

Home Assistant offers no list of its listeners. If a release keeps them elsewhere, none
is found, and an integration that is moved in asks for what it was watching.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
import re

from homeassistant.core import HassJob, HomeAssistant, callback
from homeassistant.helpers import event

_KEYS = ("track_state_change_data", "track_state_report_data")
_INTEGRATION = re.compile(r"(?:custom_components|homeassistant\.components)\.(\w+)")


@callback
def async_tracked(hass: HomeAssistant) -> dict[str, set[str]]:
    """Return the entities that each integration has a listener for."""
    tracked = defaultdict(set)
    for key in _KEYS:
        for entity_id, jobs in getattr(hass.data.get(key), "callbacks", {}).items():
            for module in (each for job in jobs for each in _modules(job.target)):
                if found := _INTEGRATION.match(module):
                    tracked[found[1]].add(entity_id)
    return dict(tracked)


def _modules(target: object) -> Iterator[str]:
    """Yield the module of a listener, or of whoever a helper of core's listens for."""
    while isinstance(target, partial):
        target = target.func
    owner = getattr(target, "__self__", None)
    module = str(getattr(target if owner is None else type(owner), "__module__", ""))
    if module != event.__name__:
        yield module
        return
    for each in getattr(owner, "__dict__", {}).values():
        if isinstance(each, HassJob):
            yield from _modules(each.target)
