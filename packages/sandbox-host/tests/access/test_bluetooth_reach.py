"""Which Bluetooth devices a sandbox may hear, and connect to."""

import json
from types import SimpleNamespace

from homeassistant.components.bluetooth.match import BluetoothMatcherIndex
from homeassistant.generated.bluetooth import BLUETOOTH
import pytest

from sandbox_host.access.bluetooth.matchers import narrow
from sandbox_host.access.bluetooth.reach import BluetoothReach, Listener
from sandbox_host.access.bluetooth.rules import as_address
from sandbox_host.features.bluetooth.gatt import GattBridge
from sandbox_host.loading.data_files.manifest import check_manifest

ADDRESS = "AA:00:00:00:00:01"
LOCK = SimpleNamespace(
    address=ADDRESS,
    name="Lock 1",
    connectable=True,
    manufacturer_data={},
    service_data={},
    service_uuids=[],
)
FITS = {"local_name": "Lock*"}
FITS_PASSIVELY = {**FITS, "connectable": False}
NOTHING, HEARS, CONNECTS = (False, False), (True, False), (True, True)


def reach_of(is_built_in, matcher, owners):
    authority = SimpleNamespace(
        allows=lambda *_: False, hosts="own".__eq__, flow_ids={"flow"}
    )
    claims = SimpleNamespace(
        of=lambda domain: {ADDRESS} if domain in owners else set(),
        owners=lambda _: set(owners),
    )
    reach = BluetoothReach(authority, claims, BluetoothMatcherIndex, "custom".__eq__)
    reach.admit(Listener("own", is_built_in, [matcher] if matcher else [], frozenset()))
    return reach, authority


def verdict(reach):
    return reach.notice(LOCK), reach.may_connect(ADDRESS)


@pytest.mark.parametrize(
    ("matcher", "owners", "custom", "built_in"),
    [
        (None, [], NOTHING, NOTHING),
        (FITS, [], CONNECTS, CONNECTS),
        (None, ["own"], CONNECTS, CONNECTS),
        (None, ["other"], NOTHING, NOTHING),
        (FITS, ["other"], NOTHING, CONNECTS),
        (FITS_PASSIVELY, ["other"], NOTHING, HEARS),
        (None, ["own", "other"], NOTHING, HEARS),
        (FITS_PASSIVELY, ["own", "other"], NOTHING, HEARS),
        (FITS, ["own", "other"], NOTHING, CONNECTS),
        (None, ["own", "custom"], NOTHING, CONNECTS),
    ],
)
def test_what_needs_no_permission(matcher, owners, custom, built_in):
    assert verdict(reach_of(False, matcher, owners)[0]) == custom
    assert verdict(reach_of(True, matcher, owners)[0]) == built_in


def test_a_lock_that_fits_only_with_a_later_advertisement_is_reached():
    reach, _ = reach_of(True, FITS, ["own", "other"])
    assert reach.notice(SimpleNamespace(**vars(LOCK) | {"name": "Nameless"}))
    assert not reach.may_connect(ADDRESS)
    manager = SimpleNamespace(async_last_service_info=lambda *_: LOCK)
    station = SimpleNamespace(reach=reach, manager=manager)
    bridge = SimpleNamespace(_bluetooth=SimpleNamespace(station=station))

    assert GattBridge._may_connect(bridge, ADDRESS)


def test_a_lock_that_falls_silent_stays_in_reach_while_it_has_an_entry():
    reach, _ = reach_of(True, FITS, owners := ["own", "other"])
    reach.notice(LOCK)
    reach.forget(ADDRESS)
    assert reach.may_connect(ADDRESS)

    owners.remove("own")
    reach.read_claims()
    assert not reach.hears(ADDRESS)


@pytest.mark.parametrize(("owners", "during"), [([], CONNECTS), (["other"], NOTHING)])
def test_a_dialog_opens_what_is_no_ones_while_it_lasts(owners, during):
    reach, authority = reach_of(True, None, owners)
    reach.open_dialog("flow")

    assert not reach.close_dialogs()
    assert verdict(reach) == during
    authority.flow_ids.clear()
    assert reach.close_dialogs()
    assert verdict(reach) == NOTHING


@pytest.mark.parametrize(
    "matchers",
    [
        [{}],
        [{"connectable": False}],
        [{"manufacturer_id": 76, "manufacturer_data_start": [16]}],
        [{"manufacturer_id": 76, "service_uuid": "", "local_name": ""}],
        [{"service_data_uuid": "0000fe2c-0000-1000-8000-00805f9b34fb"}],
        [{"local_name": "4A:*"}],
        [{"manufacturer_id": each} for each in range(1000, 1101)],
    ],
)
def test_a_wide_matcher_does_not_count(matchers):
    assert narrow(matchers) == []


def checked(matchers):
    manifest = json.dumps({"domain": "acme", "bluetooth": matchers}).encode()
    return json.loads(check_manifest(manifest, "acme", lambda *_: None)).get(
        "bluetooth"
    )


def test_a_matcher_that_would_raise_in_mains_manager_is_left_out():
    real = [{k: v for k, v in each.items() if k != "domain"} for each in BLUETOOTH]

    assert checked(real) == real
    for matcher in (
        {"local_name": "*"},
        {"local_name": 5},
        {"manufacturer_id": [76]},
        {"manufacturer_id": 76, "manufacturer_data_start": [256]},
        {"manufacturer_id": 76, "domain": "yalexs_ble"},
    ):
        assert checked([matcher]) is None


def test_an_address_is_known_in_any_spelling():
    for text in ("aa0000000001", "aa-00-00-00-00-01", ADDRESS):
        assert as_address(text) == ADDRESS
    for text in ("", "*", "AA:00-00:00:00:01", f"{ADDRESS}\n", f"{ADDRESS}:02"):
        assert as_address(text) is None
