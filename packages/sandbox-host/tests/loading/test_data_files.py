"""What main takes of a custom integration's data files."""

import json
import os
from pathlib import Path

from homeassistant import components
from homeassistant.util.yaml import load_yaml, parse_yaml
import pytest

from sandbox_host.loading.data_files import copy_checked
from sandbox_host.loading.data_files.manifest import check_manifest
from sandbox_host.model import limits

BUILT_IN = Path(components.__file__).parent
ALIASES = "a0: &a0 [x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(20)
)
MERGES = (
    "a0: &a0 {x: y}\n"
    + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(14))
    + "b: ["
    + "*a13, " * 20
    + "]"
)
CHAIN = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(40))


class Lamp:
    def __init__(self, config):
        config.add_custom("lamp")
        self.config = config
        self.folder = config.path / "custom_components/lamp"
        self.copy = config.path / "copy"

    def write(self, name, content):
        return self.config.write(f"custom_components/lamp/{name}", content)

    def gaps(self):
        return [name for _, name in copy_checked(self.folder, self.copy).gaps]

    def copied(self):
        files = filter(Path.is_file, self.copy.rglob("*"))
        return {str(each.relative_to(self.copy)) for each in files} - {"manifest.json"}


@pytest.fixture
def lamp(config):
    return Lamp(config)


@pytest.mark.parametrize(
    ("name", "content", "why"),
    [
        ("services.yaml", "a: !include ../../secrets.yaml", "YAML tag in line 1"),
        ("triggers.yaml", "a:\n  b: !env_var HOME", "YAML tag in line 2"),
        ("conditions.yaml", "a: !secret b", "YAML tag"),
        ("services.yaml", "a: !include_dir_named [b]", "YAML tag"),
        ("services.yaml", "%TAG !e! !in\n---\na: !e!clude b", "YAML tag"),
        ("services.yaml", ALIASES, "expands to over"),
        ("services.yaml", MERGES, "expands to over"),
        ("services.yaml", CHAIN, "nested over"),
        ("services.yaml", "a: &a [*a]", "alias of nothing, or of itself"),
        ("services.yaml", "[" * 100_000, "nested over"),
        ("services.yaml", "#" * (limits.MAX_DATA_FILE_BYTES + 1), "has over"),
        ("services.yaml", "a: [", "not valid YAML"),
        ("services.yaml", "a: 2020-13-45", "month"),
        ("services.yaml", f"a: {2**70}", "JSON cannot hold"),
        ("services.yaml", "supported_features: [hue.A.b]", "no entity domain"),
        ("icons.json", "[]", "not a JSON object"),
        ("icons.json", '{"services": 1}', "not an object"),
        ("icons.json", '{"a":' * 40 + "1" + "}" * 40, "nested over"),
        ("translations/de.json", "{", "not a JSON object"),
        (
            "translations/en.json",
            json.dumps({"a" * 100_000: dict.fromkeys(range(100), "")}),
            "expands to over",
        ),
        ("brand/icon.png", bytes(limits.MAX_DATA_FILE_BYTES + 1), "has over"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_file_is_refused_by_name(lamp, name, content, why):
    lamp.write(name, "{}")
    assert (lamp.gaps(), lamp.copied()) == ([], {name})
    lamp.write(name, content)
    [gap] = lamp.gaps()
    assert gap.startswith(name)
    assert why in gap
    assert lamp.copied() == set()


def test_anchors_and_merges_work(lamp):
    text = """
    .common: &common {required: true, example: "!include x", default: 1.0}
    turn_on:
      fields: &fields
        zeta: {<<: *common, required: false}
        alpha: {filter: {supported_features: [light.LightEntityFeature.FLASH]}}
    toggle: {fields: *fields, description: "Grüße: on", since: 2020-01-02}
    """
    lamp.write("services.yaml", text)
    assert lamp.gaps() == []
    assert repr(load_yaml(lamp.copy / "services.yaml")) == repr(parse_yaml(text))


def test_links_and_special_files_are_refused(lamp, config):
    secret = config.write("elsewhere/en.json", "{}")
    lamp.write("brand/logo.png", "logo")
    (lamp.folder / "brand/icon.png").symlink_to(secret)
    (lamp.folder / "icons.json").symlink_to(secret)
    (lamp.folder / "translations").symlink_to(secret.parent)
    os.mkfifo(lamp.folder / "services.yaml")
    refused = {gap.split()[0] for gap in lamp.gaps()}
    assert refused == {"brand/icon.png", "icons.json", "services.yaml", "translations"}
    assert lamp.copied() == {"brand/logo.png"}


def test_the_count_and_the_total_are_bounded(lamp, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DATA_FILES", 2)
    monkeypatch.setattr(limits, "MAX_DATA_BYTES", 5)
    for name in "abc":
        lamp.write(f"translations/{name}.json", "{}")
    lamp.write("brand/icon.png", "icon")
    lamp.write("brand/logo.png", "logo")
    assert lamp.gaps() == [
        "translations (it has over 2 files)",
        "brand/logo.png (the files have over 5 bytes)",
    ]


def test_only_the_texts_that_would_fail_a_language_are_left_out(lamp):
    lamp.write("translations/en.json", '{"a": {"b": "{", "c": "C", "d": null}}')
    lamp.write("translations/de.json", '{"a": {"b": "B", "c": "Z"}}')
    assert len(lamp.gaps()) == 2
    folder = lamp.copy / "translations"
    assert json.loads((folder / "en.json").read_text()) == {"a": {"b": "{", "c": "C"}}
    assert json.loads((folder / "de.json").read_text()) == {"a": {"c": "Z"}}


def test_a_malformed_key_of_the_manifest_is_left_out(lamp, config):
    config.add_custom(
        "lamp", zeroconf=[{}], documentation="javascript:1", dhcp=None, mqtt=["#"]
    )
    assert lamp.gaps() == [
        "manifest.json (only its key documentation, which is malformed)",
        "manifest.json (only its key zeroconf, which is malformed)",
    ]
    manifest = json.loads((lamp.copy / "manifest.json").read_text())
    assert manifest.pop("sandbox_mqtt") == ["#"]
    assert manifest == {"domain": "lamp", "name": "lamp", "version": "1.0"}


def test_only_valid_discovery_topics_are_kept(lamp, config):
    config.add_custom("lamp", mqtt=["a/#/b"], sandbox_mqtt=["a\0"])
    assert lamp.gaps() == ["manifest.json (only its key mqtt, which is malformed)"]
    assert "mqtt" not in (lamp.copy / "manifest.json").read_text()


def test_a_manifest_is_refused_whole(lamp, config):
    for content, why in (
        ('{"domain": "http"}', "its domain is not lamp"),
        ("[]", "not a JSON object"),
        (" " * (limits.MAX_MANIFEST_BYTES + 1), "has over"),
    ):
        path = lamp.write("manifest.json", content)
        with pytest.raises(ValueError, match=why):
            lamp.gaps()
    path.unlink()
    path.symlink_to(config.write("other.json", '{"domain": "lamp"}'))
    with pytest.raises(ValueError, match="link"):
        lamp.gaps()


def test_every_built_in_would_pass_unchanged(tmp_path):
    refused = {}
    for manifest in BUILT_IN.glob("*/manifest.json"):
        folder, copy = manifest.parent, tmp_path / manifest.parent.name
        if not any(folder.glob("*.yaml")):
            check_manifest(
                manifest.read_bytes(),
                folder.name,
                lambda _, why, folder=folder: refused.update({folder.name: why}),
            )
            continue
        if gaps := copy_checked(folder, copy).gaps:
            refused[folder.name] = gaps
        for each in copy.glob("*.yaml"):
            assert load_yaml(each) == load_yaml(folder / each.name)
    assert refused == {}
