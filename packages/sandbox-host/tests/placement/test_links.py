"""Integrations that use each other's objects are placed together."""

import json

import pytest

from sandbox_host.placement.links import LINKED, PLAYERS
from sandbox_host.placement.lists import LINKS, REACHES_INTO_MAIN
from sandbox_host.placement.placer import Placer
from sandbox_host.placement.rules import Placement, Reason
from sandbox_host.placement.store import save_placements


def groups(config_dir, **stored):
    placed = {k: Placement(v, Reason.ASSIGNED) for k, v in stored.items()}
    save_placements(config_dir, placed)
    return {k: v.group for k, v in Placer(config_dir).place_all(LINKED).items()}


def install(config_dir, *files, **manifest):
    (folder := config_dir / "custom_components/acme").mkdir(parents=True)
    (folder / "manifest.json").write_text(json.dumps({"domain": "acme", **manifest}))
    for each in files:
        (folder / each).touch()


def test_the_links_are_those_of_the_manifests(tmp_path):
    placer = Placer(tmp_path)
    folders = filter(None, map(placer.find, placer.domains))

    found = {each.name: LINKED.intersection(placer.uses(each)) for each in folders}

    assert {k: v for k, v in found.items() if v} == {k: {*v} for k, v in LINKS.items()}


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        ({}, dict.fromkeys(LINKED, PLAYERS)),
        ({"cast": "main"}, dict.fromkeys(LINKED, "main")),
        ({"plex": "den"}, {"cast": "den", "sonos": "den", "spotify": PLAYERS}),
        ({"spotify": "den", "cast": "main"}, {"sonos": "den", "plex": "main"}),
        # The others there must not get its user.
        ({"plex": "built-in"}, {"cast": PLAYERS, "sonos": "built-in"}),
    ],
)
def test_a_new_one_follows_those_that_have_a_place(tmp_path, stored, expected):
    assert groups(tmp_path, **stored).items() >= expected.items()


def test_none_follows_another_to_custom_code(tmp_path):
    install(tmp_path)

    assert groups(tmp_path, plex="den", acme="den")["cast"] == PLAYERS


@pytest.mark.parametrize(
    ("files", "manifest"), [(["cast.py"], {}), ([], {"after_dependencies": ["cast"]})]
)
def test_custom_code_on_main_keeps_what_it_uses_there(tmp_path, files, manifest):
    install(tmp_path, *files, **manifest)

    assert groups(tmp_path, acme="main")["cast"] == "main"
    assert groups(tmp_path, acme="custom.acme")["cast"] == PLAYERS


def test_a_move_is_offered_only_if_it_keeps_them_together(tmp_path, monkeypatch):
    def offered(**stored):
        save_placements(tmp_path, stored)
        placer = Placer(tmp_path)
        return placer.place_afresh(placer.find("sonos")).group

    held = Placement("main", Reason.CAN_MOVE)
    shared = Placement("built-in", Reason.BUILT_IN)
    assert offered(sonos=held, plex=held, cast=held) == PLAYERS
    assert offered(sonos=held, spotify=shared) == "built-in"
    assert offered(sonos=held, spotify=Placement("main", Reason.PREEXISTING)) == "main"
    monkeypatch.setitem(REACHES_INTO_MAIN, "plex", "cast")
    assert offered(sonos=held, plex=Placement("main", Reason.DOES_NOT_CROSS)) == "main"
