"""Which of a custom manifest's matchers count without a permission.

An integration writes its own manifest. A matcher for one kind of device is the least
that it needs. One that takes in phones and key finders would show where people are.
"""

from collections.abc import Mapping, Sequence
import re
from typing import Any

from ...model.limits import MAX_BLUETOOTH_MATCHERS

type Matcher = Mapping[str, Any]

# What phones, watches, earphones and key finders advertise.
_CARRIED = {
    # Microsoft, Apple, Samsung, Garmin and Google.
    "manufacturer_id": {6, 76, 117, 135, 224},
    **dict.fromkeys(
        ("service_data_uuid", "service_uuid"),
        frozenset(
            f"0000{short}-0000-1000-8000-00805f9b34fb"
            # Google's Nearby, Fast Pair and Find Hub, SmartTag, Tile, contact tracing.
            for short in "fcf1 fe9f fef3 fe2c feaa fd5a fd69 feec feed fd6f".split()  # noqa: SIM905
        ),
    ),
}
# A device without a name goes by its address, so such a name picks no kind of device.
_LIKE_AN_ADDRESS = re.compile(r"[0-9A-F]{2}[:-]")


def _is_narrow(matcher: Matcher) -> bool:
    name = matcher.get("local_name")
    return bool(name and not _LIKE_AN_ADDRESS.match(name)) or any(
        matcher.get(key, "") != "" and matcher[key] not in carried
        for key, carried in _CARRIED.items()
    )


def narrow(matchers: Sequence[Matcher]) -> list[Matcher]:
    """Return those that pick one kind of device. Very many together pick any."""
    if len(matchers) > MAX_BLUETOOTH_MATCHERS:
        return []
    return list(filter(_is_narrow, matchers))
