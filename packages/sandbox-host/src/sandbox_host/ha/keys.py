"""Keys of `hass.data` that essential code reads, and can do without.

One that is gone is None, under which nothing is found.
"""

from typing import Any

from homeassistant.helpers import recorder, service

DATA_DESCRIPTIONS: Any = getattr(service, "SERVICE_DESCRIPTION_CACHE", None)
DATA_RECORDER: Any = getattr(recorder, "DATA_INSTANCE", None)
