"""Every message that a child can send has a guard, and the guards refuse."""

from functools import reduce
from importlib import import_module
from pathlib import Path
import re
from types import SimpleNamespace
from unittest.mock import Mock

from homeassistant.config_entries import UnknownEntry
from homeassistant.data_entry_flow import UnknownFlow
import pytest

from sandbox_host.access.authority import Authority
from sandbox_host.access.guards import GUARDS, LINE, Check, InHandler, guarded, row_name
from sandbox_host.access.namespaces import Member
from sandbox_protocol import ProtocolError, messages
from sandbox_protocol.messages.lifecycle.core_pb2 import Stop

SCHEMA = Path(__file__).parents[4] / "proto/sandbox_protocol/messages"
# The comment above a message says how it travels.
FROM_A_CHILD = re.compile(r"(?i)\b(push|call), (up|either way|both ways)\b")
OWN, OTHER = "own", "other"


def from_a_child():
    """Return by name each message that the schema lets a child send."""
    found = {}
    for file in SCHEMA.rglob("*.proto"):
        path = file.relative_to(SCHEMA).with_suffix("").parts
        module = import_module(f"{messages.__name__}.{'.'.join(path)}_pb2")
        comments = {
            name: comment
            for comment, name in re.findall(
                r"(?m)((?:^//.*\n)*)^message (\w+)", file.read_text()
            )
        }
        for name in module.DESCRIPTOR.message_types_by_name:
            if FROM_A_CHILD.search(comments[name]):
                found[row_name(getattr(module, name))] = getattr(module, name)
    return found


KINDS = from_a_child()
CHECKS = {
    name: checks
    for name, row in GUARDS.items()
    if (checks := [each for each in row if isinstance(each, Check)])
}


def send(name, foreign=None, network=True):
    """Send a message whose checked fields but one name the child's own.

    Return whether the handler has run, or else the error.
    """
    entries = {each: SimpleNamespace(domain=each) for each in (OWN, OTHER)}
    hass = SimpleNamespace(config_entries=SimpleNamespace(async_get_entry=entries.get))
    authority = Authority(hass, lambda: SimpleNamespace(network=network), set, Mock())
    authority.admit(Member(OWN))
    authority.flow_ids = {OWN}
    message, handler = KINDS[name](), Mock()
    for check in CHECKS[name]:
        for field in check.fields:
            *parents, last = field.split(".")
            holder = reduce(getattr, parents, message)
            value = OTHER if field == foreign else OWN
            if check.is_list:
                getattr(holder, last).extend([OWN, value])
            else:
                setattr(holder, last, value)
    try:
        guarded(authority, name, handler)(message)
    except (ProtocolError, UnknownEntry, UnknownFlow) as err:
        assert not handler.called
        return str(err)
    return handler.called


def test_the_table_has_each_message_from_a_child_and_no_other():
    assert GUARDS.keys() - {LINE} == KINDS.keys()
    assert all(GUARDS.values())


def test_a_message_without_a_row_gets_no_handler():
    with pytest.raises(LookupError, match=r"core\.Stop has no row"):
        guarded(Mock(), row_name(Stop), print)


def test_a_handler_decides_only_through_the_authority():
    for row in GUARDS.values():
        for guard in row:
            if isinstance(guard, InHandler):
                assert guard.members
                assert all(each in vars(Authority).values() for each in guard.members)


@pytest.mark.parametrize("name", CHECKS)
def test_what_is_the_childs_own_passes(name):
    assert send(name) is True


@pytest.mark.parametrize(
    ("name", "field"),
    [
        (name, field)
        for name, checks in CHECKS.items()
        for check in checks
        for field in check.fields
    ],
)
def test_a_foreign_id_is_refused(name, field):
    assert OTHER in send(name, foreign=field)


@pytest.mark.parametrize(
    "name",
    [
        "cloud.CreateCloudhook",
        "oauth.UseImplementation",
        "ssdp.LookUp",
        "ssdp.Subscribe",
    ],
)
def test_main_uses_no_network_for_a_group_that_has_none(name):
    assert "without network may not" in send(name, network=False)
