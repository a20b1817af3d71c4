import json

import pytest

from sandbox_host.model.errors import PlacementError
from sandbox_host.model.settings import Settings
from sandbox_host.placement.placer import Placer
from sandbox_host.placement.reserved import is_reserved_domain
from sandbox_host.placement.rules import Placement, Reason
from sandbox_host.placement.sharing_issue import dependencies_of_note

# Homes have this on disk. Never change it: add a file for each new version.
VERSION_1 = """{
  "version": 1,
  "minor_version": 1,
  "key": "sandbox.placements",
  "data": {
    "domains": {
      "a": {"group": "main", "reason": "itself", "detail": ""},
      "b": {"group": "The garage", "reason": "assigned", "detail": ""},
      "c": {"group": "main", "reason": "preexisting", "detail": ""},
      "d": {"group": "main", "reason": "runtime", "detail": ""},
      "e": {"group": "main", "reason": "needed_on_main", "detail": ""},
      "f": {"group": "main", "reason": "works_on_others", "detail": ""},
      "g": {"group": "main", "reason": "does_not_cross", "detail": "tts, YAML"},
      "h": {"group": "custom", "reason": "together", "detail": ""},
      "i": {"group": "custom", "reason": "custom", "detail": ""},
      "j": {"group": "built-in", "reason": "built_in", "detail": ""}
    }
  }
}"""


@pytest.fixture
def home(config):
    """Return a folder in which the sandbox was installed before anything else."""
    Placer(config.path).keep({})
    return config


def where(config, *domains, **options):
    placer = Placer(config.path, settings=Settings(options))
    placed = (placer.place_folder(placer.find(domain)) for domain in domains)
    return [f"{each.group}/{each.reason}" for each in placed]


def assign(config, **groups):
    Placer(config.path).keep(
        {domain: Placement(group, Reason.ASSIGNED) for domain, group in groups.items()}
    )


@pytest.fixture
def built_in(tmp_path, monkeypatch):
    """Return a function that adds to an empty folder of built-in integrations."""
    root = tmp_path / "components"
    root.mkdir()
    monkeypatch.setattr("sandbox_host.placement.placer.BUILT_IN_FOLDER", root)

    def add(domain, *dependencies):
        (root / domain).mkdir()
        manifest = {"config_flow": True, "dependencies": dependencies}
        (root / domain / "manifest.json").write_text(json.dumps(manifest))

    return add


def test_real_integrations_are_placed_by_their_files(home):
    assert where(home, "season", "http", "template", "systemmonitor") == [
        "built-in/built_in",
        "main/runtime",
        "main/works_on_others",
        "main/does_not_cross",
    ]


def test_what_came_before_the_sandbox_stays_on_main(config):
    config.add_custom("old")
    config.set_entries("season")
    Placer(config.path, in_yaml={"uptime"}).keep_what_is_on_main()
    config.add_custom("new")
    config.set_entries()

    assert where(config, "old", "season", "uptime", "new") == [
        "main/preexisting",
        "main/preexisting",
        "main/yaml",
        "custom.new/custom",
    ]


def test_an_ignored_discovery_is_no_configuration(home):
    home.set_entries("season", source="ignore")

    assert where(home, "season") == ["built-in/built_in"]


@pytest.mark.parametrize("domain", ["season", "template", "sun"])
def test_a_custom_integration_that_replaces_a_built_in_is_custom(home, domain):
    home.add_custom(domain, is_built_in=True, integration_type="system")

    assert where(home, domain) == [f"custom.{domain}/custom"]


@pytest.mark.parametrize(
    "domain", ["illuminance", "battery", "life360", "mazda", "konnected", "tplink_lte"]
)
def test_a_name_that_core_does_not_use_is_free_for_a_custom_integration(home, domain):
    assert is_reserved_domain(Placer(home.path), domain)

    home.add_custom(domain)

    assert not is_reserved_domain(Placer(home.path), domain)


@pytest.mark.parametrize(
    "domain",
    ["auth", "backup", "homeassistant", "http", "lock", "web_rtc", "webhook"],
)
def test_a_name_that_core_uses_stays_reserved(home, domain):
    home.add_custom(domain)

    assert is_reserved_domain(Placer(home.path), domain)


def test_a_manifest_cannot_borrow_another_domains_place(home):
    home.add_custom("lamp")
    home.write("custom_components/lamp/manifest.json", '{"domain": "sandbox"}')

    assert where(home, "lamp") == ["custom.lamp/custom"]


@pytest.mark.parametrize(
    "manifest",
    [
        *(b"", b"{", b"\xff", b"null", b"[1]", b'"text"', b"[" * 200_000),
        b'{"dependencies": "http"}',
        b'{"dependencies": [1, null, [], "", "../lamp", "\\u0000", "missing"]}',
    ],
    ids=lambda manifest: ascii(manifest[:20]),
)
def test_a_broken_manifest_earns_nothing_and_harms_no_other(home, manifest):
    home.write("custom_components/lamp/manifest.json", manifest)

    assert where(home, "lamp", "season") == ["custom.lamp/custom", "built-in/built_in"]


@pytest.mark.parametrize("domain", ["", ".", "../custom_components/lamp", "a\0", "no"])
def test_only_a_domain_finds_a_folder(home, domain):
    home.add_custom("lamp")

    assert Placer(home.path).find(domain) is None


def test_a_platform_may_be_a_package_but_not_a_data_folder(home):
    home.add_custom("lamp", "hardware/__init__.py", "backup/notes.txt")
    placer = Placer(home.path)

    assert placer.needs(placer.find("lamp")).absent == (("platform", "hardware"),)


def test_integrations_that_depend_on_each_other_share_a_sandbox(home):
    home.add_custom("hen", dependencies=["egg"])
    home.add_custom("egg", dependencies=["hen", "egg"])

    assert where(home, "hen", "egg") == ["custom.egg/together", "custom.egg/custom"]


@pytest.mark.parametrize("top", ["a_top", "z_top"])
def test_dependencies_follow_an_assignment_all_the_way_down(home, top):
    home.add_custom(top, dependencies=["middle", "http"])
    home.add_custom("middle", dependencies=["season"])
    assign(home, **{top: "garage"})

    assert where(home, "middle", "season", "http") == [
        "garage/together",
        "garage/together",
        "main/runtime",
    ]


def test_main_keeps_what_it_depends_on(home):
    home.add_custom("inside", dependencies=["season"])
    home.add_custom("outside", dependencies=["season"])
    assign(home, inside="main")
    placer = Placer(home.path)

    assert where(home, "season", "outside") == [
        "main/needed_on_main",
        "custom.outside/custom",
    ]
    assert placer.needs(placer.find("outside")).absent == (("dependency", "season"),)


def test_what_is_drawn_to_main_brings_its_other_dependencies(home, built_in):
    built_in("shared")
    built_in("helper")
    built_in("bridge", "shared", "helper")
    home.add_custom("inside", dependencies=["shared"])
    home.add_custom("outside", dependencies=["bridge"])
    assign(home, inside="main")

    assert where(home, "bridge", "helper") == [
        "main/does_not_cross",
        "main/needed_on_main",
    ]


def test_placements_are_stored_and_listed_by_group(home):
    assign(home, uptime="garage", season="garage", random="main")

    assert Placer(home.path).groups() == {"garage": ["season", "uptime"]}


def test_an_unchanged_file_is_not_written_again(home):
    assign(home, season="garage")
    before = home.placements.stat().st_ino
    assign(home, season="garage")

    assert home.placements.stat().st_ino == before


def test_a_version_1_file_opens(config):
    config.write(config.placements, VERSION_1)
    placer = Placer(config.path)

    assert placer.groups() == {
        "The garage": ["b"],
        "custom": ["h", "i"],
        "built-in": ["j"],
    }
    assert placer.placed["g"] == Placement("main", Reason.DOES_NOT_CROSS, "tts, YAML")
    assert len(placer.placed) == 10


def test_a_newer_file_is_refused(config):
    config.write(config.placements, '{"version": 99, "data": []}')

    with pytest.raises(PlacementError, match="has version 99, from a newer Sandbox"):
        Placer(config.path)


@pytest.mark.parametrize(
    "content",
    [
        *("", "null", "[]", "{}", VERSION_1[:200], "[" * 200_000),
        VERSION_1.replace('"version": 1', '"version": "1"'),
        VERSION_1.replace('"assigned"', '"whim"'),
        VERSION_1.replace('"The garage"', "7"),
        VERSION_1.replace("The garage", "../.."),
    ],
    ids=[
        "empty",
        "null",
        "list",
        "bare",
        "cut",
        "deep",
        "version",
        "reason",
        "group",
        "path",
    ],
)
def test_a_damaged_file_is_named_and_never_taken_for_none(config, content):
    config.write(config.placements, content)

    with pytest.raises(PlacementError, match=r"sandbox\.placements is damaged.*backup"):
        Placer(config.path)


@pytest.mark.parametrize("content", ["{", "null", '{"data": {"entries": [1]}}'])
def test_damaged_entries_are_named(config, content):
    config.write(".storage/core.config_entries", content)

    with pytest.raises(PlacementError, match=r"core\.config_entries is damaged"):
        Placer(config.path)


def test_each_new_integration_can_get_a_group_of_its_own(home):
    for domain in ("placed", "new", "custom"):
        home.add_custom(domain)
    assign(home, placed="custom")

    placed = where(
        home, "placed", "new", "season", "http", "custom", group_per_integration=True
    )

    assert placed[:4] == [
        "custom/assigned",
        "new/own_group",
        "season/own_group",
        "main/runtime",
    ]
    # No name gets an integration into a group of others.
    assert placed[4].startswith("custom-")
    assert where(home, "new", "season") == ["custom.new/custom", "built-in/built_in"]


def test_a_dependency_is_stronger_than_a_group_of_its_own(home):
    home.add_custom("base")
    home.add_custom("addition", dependencies=["base"])

    placed = where(home, "base", "addition", group_per_integration=True)

    assert len({each.partition("/")[0] for each in placed}) == 1


def groups(config, *domains, **options):
    return [each.partition("/")[0] for each in where(config, *domains, **options)]


def use(config, *domains):
    """Store their places, as setting them up does."""
    placer = Placer(config.path)
    placer.keep(placer.place_all(domains))


def of_note(config):
    return [*dependencies_of_note(Placer(config.path))]


def test_no_domain_names_the_group_of_another(home):
    domains = ["main", "custom", "built-in", "built_in", "garage", "far", "taken"]
    domains += ["Lamp", "lamp", "x" * 63 + "a", "x" * 63 + "b"]
    for domain in domains:
        home.add_custom(domain)
    assign(home, season="garage", uptime="Custom.Taken")

    found = groups(home, *domains, groups={"far": {"external": True}})

    assert len({"custom.taken", *map(str.casefold, found)}) == len(domains) + 1
    assert all(each.startswith("custom.") and len(each) <= 50 for each in found)


def test_options_for_custom_integrations_hold_wherever_they_would_go(home):
    home.add_custom("lamp")
    offline = {"custom": {"network": False}}

    assert groups(home, "lamp", groups={"custom": {"external": True}}) == ["custom"]
    assert groups(home, "lamp", groups=offline, group_per_integration=True) == [
        "custom.lamp"
    ]


def test_all_that_dependencies_tie_together_have_one_group_and_that_is_told(home):
    home.add_custom("aaa", dependencies=["one", "two"])
    home.add_custom("bbb", dependencies=["two", "uptime"])
    home.add_custom("one")
    home.add_custom("two")
    home.add_custom("hopeful", after_dependencies=["one", "season"])

    assert groups(home, "aaa", "bbb", "one", "two", "uptime") == ["custom.one"] * 5
    assert groups(home, "hopeful", "season") == ["custom.hopeful", "built-in"]
    assert [each[:3] for each in of_note(home)] == [
        ("shares_sandbox", "aaa", "one"),
        ("shares_sandbox", "aaa", "two"),
        ("shares_sandbox", "bbb", "two"),
        ("shares_sandbox", "bbb", "uptime"),
    ]


@pytest.mark.parametrize("first", ["base", "addition"])
def test_whichever_is_installed_later_joins_the_other(home, first):
    manifests = {"base": {}, "addition": {"dependencies": ["base"]}}
    home.add_custom(first, **manifests.pop(first))
    use(home, first)
    [(later, manifest)] = manifests.items()
    home.add_custom(later, **manifest)

    assert groups(home, "base", "addition") == [f"custom.{first}"] * 2
    assert of_note(home) == [("shares_sandbox", "addition", "base", f"custom.{first}")]


def test_a_manifest_opens_no_group_of_the_users_or_of_built_ins_and_moves_none(home):
    for domain in ("safe", "bolt", "updated"):
        home.add_custom(domain)
    assign(home, safe="vault")
    use(home, "season", "bolt", "updated")
    home.add_custom("thief", dependencies=["safe", "season"])
    home.add_custom("updated", dependencies=["bolt"])

    assert groups(home, "thief", "updated") == ["custom.thief", "custom.updated"]
    assert of_note(home) == [
        ("dependency_apart", "thief", "safe", "vault"),
        ("dependency_apart", "thief", "season", "built-in"),
        ("dependency_apart", "updated", "bolt", "custom.bolt"),
    ]


def test_esphome_stays_on_main_while_an_entry_uses_its_serial_port(home):
    assert where(home, "esphome") == ["built-in.esphome/own_rights"]
    data = {"device": {"path": "esphome-hass://esphome/1?port_name=zigbee"}}
    entries = [{"domain": "zha", "source": "user", "data": data}]
    (home.path / ".storage/core.config_entries").write_text(
        json.dumps({"data": {"entries": entries}})
    )

    assert where(home, "esphome") == ["main/does_not_cross"]
