"""What a child may put in the context of a flow that it starts."""

from homeassistant.helpers.discovery_flow import DiscoveryKey
import pytest

from sandbox_host.features.flows.flow_contexts import starting_context
from sandbox_protocol import ProtocolError


def key(**fields):
    return DiscoveryKey(**{"domain": "dhcp", "key": "a", "version": 1} | fields)


@pytest.mark.parametrize("given", [None, key(), key(key=("a", "b")), key(key=())])
def test_a_sound_context_is_kept_as_it_is(given):
    context = {"source": "dhcp", "discovery_key": given, "note": [1]}
    assert starting_context(context) == context


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("discovery_key", ("dhcp", "a", 1)),
        ("discovery_key", key(domain=None)),
        ("discovery_key", key(key=["a"])),
        ("discovery_key", key(key=("a", 1))),
        ("discovery_key", key(version="1")),
        ("entry_id", None),
        ("issue_id", 1),
        ("source", ["user"]),
        ("subentry_id", {}),
    ],
)
def test_a_wrong_field_is_named(name, value):
    with pytest.raises(ProtocolError, match=name):
        starting_context({name: value})
