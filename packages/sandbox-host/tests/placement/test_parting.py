"""Who leaves a group that is parted, and what each part is given."""

import json

import pytest

from sandbox_host.model.folders import GroupFolders
from sandbox_host.model.settings import Settings
from sandbox_host.placement.equipment import MachineNeeds
from sandbox_host.placement.moving import parting as module
from sandbox_host.placement.moving.journal import Journal
from sandbox_host.placement.moving.parting import Parting
from sandbox_host.placement.moving.plan import make_plan
from sandbox_host.placement.placer import Placer
from sandbox_host.placement.rules import Placement, Reason
from sandbox_host.placement.store import save_placements

MANIFESTS = {
    "aaa": {},
    "bbb": {},
    "ccc": {"dependencies": ["bbb"]},
    "ddd": {"after_dependencies": ["ccc"]},
    "eee": {},
}
ALL = [*MANIFESTS]


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def files(folder):
    return {str(e.relative_to(folder)) for e in folder.rglob("*") if e.is_file()}


@pytest.fixture
def parting(tmp_path):
    for domain, manifest in MANIFESTS.items():
        folder = tmp_path / "custom_components" / domain
        write(folder / "manifest.json", json.dumps(manifest))
    save_placements(tmp_path, dict.fromkeys(ALL, Placement("yard", Reason.ASSIGNED)))
    return lambda **yaml: Parting(Placer(tmp_path, settings=Settings(yaml)), "yard")


def test_those_that_use_each_other_leave_together_and_one_part_stays(parting):
    assert parting().parts(ALL, ALL) == [["bbb", "ccc", "ddd"], ["eee"]]
    assert parting().parts(["aaa"], ALL) == [["aaa"]]
    assert parting().parts(["bbb", "ccc"], ["bbb", "ccc"]) == []


def test_one_whose_entry_has_a_path_in_the_folder_stays(parting, tmp_path):
    data = {"key": str(tmp_path / "sandbox/yard/key.pem")}
    entries = [{"domain": "eee", "source": "user", "data": data}]
    stored = json.dumps({"data": {"entries": entries}})
    write(tmp_path / ".storage/core.config_entries", stored)

    assert parting().parts(ALL, ALL) == [["aaa"], ["bbb", "ccc", "ddd"]]


def test_a_new_group_takes_no_name_that_has_settings_or_files(parting, tmp_path):
    write(tmp_path / "sandbox/yard-aaa-2/old")

    placements = parting(groups={"Yard-aaa": {}}).placements(["aaa"])

    assert placements == {"aaa": Placement("yard-aaa-3", Reason.PARTED, "yard")}


def test_a_new_group_gets_what_is_no_ones(parting, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "MAX_UNCLAIMED_BYTES", 10)
    for name in ("aaa.db", "token", "keys/one", ".storage/raw"):
        write(tmp_path / "sandbox/yard" / name)
    write(tmp_path / "sandbox/yard/films/long", "x" * 11)
    (tmp_path / "sandbox/yard/link").symlink_to(tmp_path / "custom_components")
    for name in ("bbb.codes", "login", "core.restore_state"):
        write(tmp_path / ".storage/sandbox/yard" / name)
    write(GroupFolders(tmp_path, "yard").requirements / "hub/__init__.py")

    placer = Placer(tmp_path)
    plan = make_plan(placer, {"eee": Placement("new", Reason.PARTED)}, {})
    parting().furnish(plan)
    Journal(tmp_path).carry_out(plan, placer)

    assert files(tmp_path / "sandbox/new") == {"token", "keys/one", ".storage/raw"}
    assert files(tmp_path / ".storage/sandbox/new") == {"login"}
    assert files(GroupFolders(tmp_path, "new").requirements) == {"hub/__init__.py"}


def test_a_built_in_gains_no_serial_port_by_leaving_custom_code(parting, tmp_path):
    placer = Placer(tmp_path)
    placer.replace({"dsmr": Placement("yard-dsmr", Reason.PARTED)})
    kin = Settings(chosen={"parted": {"yard-dsmr": "yard"}}).kin("yard-dsmr")

    assert MachineNeeds.of_groups(placer, ["yard-dsmr"], ()).extras
    assert not MachineNeeds.of_groups(placer, kin, ()).extras
