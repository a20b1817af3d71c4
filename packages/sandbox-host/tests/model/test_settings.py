import json

import pytest

from sandbox_host.ha.releases import vol
from sandbox_host.model.errors import PlacementError
from sandbox_host.model.settings import (
    SCHEMA,
    GroupSettings,
    Settings,
    load_chosen,
    read_settings,
    save_chosen,
)
from sandbox_host.supervision.crashes.crash import Crash
from sandbox_host.util.markdown import plain


def test_a_group_comes_before_the_defaults_and_the_yaml_before_the_options():
    def layer(value, *names):
        return dict.fromkeys(names, value)

    settings = Settings(
        yaml={
            "groups": {"a": layer(400, "memory")},
            "defaults": layer(200, "memory", "files", "threads"),
        },
        chosen={
            "groups": {"a": layer(300, "memory", "files")},
            "defaults": layer(100, "memory", "files", "threads", "processes"),
        },
    )

    assert settings.of("a") == GroupSettings(400, 300, 200, 100)
    assert settings.of("b") == settings.of(None) == GroupSettings(200, 200, 200, 100)


def test_an_external_group_takes_no_default_that_main_cannot_apply():
    yaml = {"defaults": {"network": False, "hang_seconds": 5}}
    settings = Settings(SCHEMA(yaml | {"groups": {"a": {"external": True}}}))

    assert settings.external_groups == ["a"]
    assert settings.of("a") == GroupSettings(hang_seconds=5, external=True)


@pytest.mark.parametrize(
    ("own", "chosen", "says"),
    [
        ({}, {"defaults": {"memory": 300}, "groups": {"a": {"hang_seconds": 5}}}, None),
        ({}, {"defaults": {"network": False}}, "the default of no network"),
        ({"network": True}, {"defaults": {"network": False}}, None),
        ({"network": True}, {"groups": {"a": {"memory": 300}}}, "cannot apply memory"),
    ],
)
def test_an_external_group_objects_to_what_would_be_ignored(own, chosen, says):
    settings = Settings(SCHEMA({"groups": {"a": {"external": True} | own}}), chosen)

    assert says in settings.objection("a") if says else not settings.objection("a")
    assert not settings.objection("b")


@pytest.mark.parametrize(
    ("name", "group", "says"),
    [
        ("a", {"external": True, "network": False}, "cannot apply network"),
        ("a", {"external": True, "python": "/bin/python"}, "cannot apply python"),
        ("a", {"user": 1000}, "only for a group that is external"),
        ("a", {"external": True, "user": "me"}, "expected int"),
        ("a", {"python": "venv/bin/python"}, "expected a full path"),
        ("../a", {"external": True}, "cannot name a group"),
        ("main", {}, "main is no sandbox"),
    ],
)
def test_a_setting_that_cannot_hold_is_refused(name, group, says):
    with pytest.raises(vol.Invalid, match=says):
        SCHEMA({"groups": {name: group}})


def test_what_was_chosen_is_stored_in_version_2(tmp_path):
    chosen = {"group_per_integration": True, "groups": {"a": {"devices": ["serial"]}}}
    assert load_chosen(tmp_path) == {}

    save_chosen(tmp_path, chosen)

    stored = json.loads((tmp_path / ".storage/sandbox.settings").read_text())
    assert (stored["version"], stored["data"]) == (2, chosen)
    assert load_chosen(tmp_path) == chosen
    assert read_settings(tmp_path, {}).group_per_integration
    config = {"sandbox": {"group_per_integration": False}}
    assert not read_settings(tmp_path, config).group_per_integration


def test_the_yaml_is_read_from_packages_too(tmp_path):
    package = {"sandbox": {"groups": {"a": {"devices": ["serial"]}, "b": None}}}
    config = {
        "sandbox": {"groups": {"a": {"network": False}}},
        "homeassistant": {"packages": {"more": package}},
    }

    settings = read_settings(tmp_path, config)

    assert settings.of("a") == GroupSettings(network=False, devices=["serial"])
    assert settings.is_yaml_known
    assert not read_settings(tmp_path, {"sandbox": {"groups": 1}}).is_yaml_known


def test_the_options_of_custom_hold_for_each_custom_integrations_own_group():
    groups = {"custom": {"network": False, "memory": 300}, "custom.b": {"memory": 400}}
    settings = Settings({"groups": groups}, {"parted": {"custom.a-c": "custom.a"}})

    assert settings.of("custom.a") == settings.of("custom.a-c") == settings.of("custom")
    assert settings.of("custom.b") == GroupSettings(400, network=False)
    assert settings.of("custom-made") == settings.of("built-in") == GroupSettings()
    assert settings.kin("custom.b") == {"custom.b"}


def test_a_memory_limit_of_version_1_is_lowered_by_the_runtime_once(tmp_path):
    (tmp_path / ".storage").mkdir()
    (tmp_path / ".storage/sandbox.settings").write_text(
        """{
          "version": 1, "minor_version": 1, "key": "sandbox.settings",
          "data": {
            "group_per_integration": true, "require_confinement": false,
            "defaults": {"memory": 768, "files": 500},
            "groups": {"a": {"memory": 200}, "b": {"network": false}, "c": {}}
          }
        }"""
    )

    chosen = load_chosen(tmp_path)
    save_chosen(tmp_path, chosen)

    assert chosen["defaults"] == {"memory": 618, "files": 500}
    assert chosen["groups"] == {"a": {"memory": 50}, "b": {"network": False}, "c": {}}
    assert load_chosen(tmp_path) == chosen


def test_a_parted_group_follows_the_settings_of_its_origin():
    settings = Settings(
        {"groups": {"a": {"network": False, "devices": ["serial"]}}},
        {
            "defaults": {"memory": 900},
            "groups": {"a": {"memory": 300}, "a-b-c": {"files": 99}},
            "parted": {"a-b": "a", "a-b-c": "a-b", "x": "y", "y": "x"},
        },
    )

    assert settings.of("a-b") == settings.inherited("a-b-c") == settings.of("a")
    assert (settings.of("a-b-c").files, settings.of("a-b-c").network) == (99, False)
    assert settings.kin("a") == settings.kin("a-b-c") == {"a", "a-b", "a-b-c"}
    assert settings.of("x") == settings.of(None)


@pytest.mark.parametrize("group", [{"python": "/bin/sh"}, {"memory": "much"}])
def test_stored_settings_that_no_form_gives_are_damage(tmp_path, group):
    save_chosen(tmp_path, {"groups": {"a": group}})

    with pytest.raises(PlacementError, match=r"sandbox\.settings is damaged"):
        load_chosen(tmp_path)


def test_the_summary_of_a_crash_has_nothing_that_was_printed():
    crash = Crash("it exited with code 3 (key (hunter2) refused), in lamp")

    assert crash.summary == "it exited with code 3, in lamp"
    assert "hunter2" not in Crash("hunter2", frozenset("a"), may_quote=True).summary


def test_plain_text_has_no_markup():
    assert plain("a|[b](c) <d>") == "a&#124;&#91;b&#93;&#40;c&#41; &#60;d&#62;"


@pytest.mark.parametrize("zone", ["internet", "home_network"])
def test_an_external_group_cannot_have_a_zone_closed(zone):
    closed = {"defaults": {zone: False}, "groups": {"a": {"external": True}}}
    settings = Settings(SCHEMA(closed))
    assert not getattr(settings.of("b"), zone)
    assert f"'{zone}: true'" in settings.objection("a")

    closed["groups"]["a"][zone] = True
    assert not Settings(SCHEMA(closed)).objection("a")
    with pytest.raises(vol.Invalid, match=f"cannot apply {zone}"):
        SCHEMA({"groups": {"a": {"external": True, zone: False}}})
