"""What is cut out of `configuration.yaml` for a child, and what it makes of that."""

from random import Random

from homeassistant.config import find_annotation
from homeassistant.exceptions import HomeAssistantError
import pytest
import yaml

from sandbox_client.features.configuration.configuration import annotate
from sandbox_host.access.namespaces import is_own_event
from sandbox_host.features.configuration.configuration import explain
from sandbox_host.model.yaml_sections import named_in, read_config, section_of
from sandbox_protocol.values import ValueCodec

HOME = """
homeassistant:
  name: Home
  packages:
    first: {lamp: {b: 2}, other: {password: x}, light: {platform: lamp}}
    second: {other: {}, switch: [{platform: packed}]}
    Not a slug: {lamp: {c: 3}}
    empty:
lamp: {a: 1}
lamp two: [1]
lamp_other: {password: x}
sensor: [{platform: other, password: x}, {platform: lamp}, {platform: [lamp]}, lamp]
sensor more: {platform: other}
automation: [{platform: lamp}]
7: lamp
"""


def read(folder, text):
    (folder / "configuration.yaml").write_text(text)
    return read_config(str(folder))


def test_a_section_has_only_its_own_keys_and_platforms(tmp_path):
    section = section_of(read(tmp_path, HOME), ["lamp"], str(tmp_path))

    first = {"lamp": {"b": 2}, "light": [{"platform": "lamp"}]}
    assert section.config == {
        "lamp": {"a": 1},
        "lamp two": [1],
        "sensor": [{"platform": "lamp"}],
        "homeassistant": {"packages": {"first": first}},
    }


@pytest.mark.parametrize("domain", ["homeassistant", "sensor", "unknown"])
def test_a_name_earns_no_shared_key(tmp_path, domain):
    assert not section_of(read(tmp_path, HOME), [domain], str(tmp_path))


def test_integrations_in_packages_count_as_configured(tmp_path):
    assert named_in(read(tmp_path, HOME)) == {
        *("automation", "homeassistant", "lamp", "lamp_other", "light", "other"),
        *("packed", "sensor", "switch"),
    }


def tree(rng, depth):
    kind = rng.randrange(3) if depth else 0
    if kind == 0:
        return rng.choice(["text", "", 1, 2.5, True, None, b"bytes", {1, 2}])
    items = [tree(rng, depth - 1) for _ in range(rng.randrange(4))]
    keys = rng.sample(["a", "b", "$", 3, False], len(items))
    return items if kind == 1 else dict(zip(keys, items, strict=True))


def paths(node, path=()):
    yield list(path)
    if isinstance(node, (dict, list)):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield from paths(node[key], (*path, key))


def test_every_value_keeps_its_file_and_line(tmp_path):
    rng, values, folder = Random(0), ValueCodec(), str(tmp_path)
    for _ in range(100):
        (tmp_path / "part.yaml").write_text(yaml.safe_dump([tree(rng, 3)]))
        text = yaml.safe_dump({"lamp": {"own": tree(rng, 3)}})
        config = read(tmp_path, f"{text}  more: !include part.yaml")

        message = section_of(config, ["lamp"], folder).message(values)
        copy = annotate(values.decode(message.config), iter(message.origins), folder)

        assert copy == config
        for path in paths(config["lamp"], ["lamp"]):
            assert find_annotation(copy, path) == find_annotation(config, path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("configuration.yaml", "password: *hunter2"),
        ("configuration.yaml", "password: !hunter2"),
        ("secrets.yaml", "password: !hunter2!x"),
    ],
)
def test_an_error_in_the_files_quotes_no_password(tmp_path, name, text):
    (tmp_path / "configuration.yaml").write_text("a: !secret password")
    (tmp_path / name).write_text(text)

    with pytest.raises(HomeAssistantError, match="hunter2") as caught:
        read_config(str(tmp_path))

    assert explain(caught.value) == f'invalid YAML in "{tmp_path / name}", line 1'


def test_only_its_own_reload_event_is_an_integrations():
    installed = {"event", "lamp", "rest"}

    assert is_own_event("event_lamp_reloaded", "lamp", installed)
    assert not is_own_event("event_rest_reloaded", "lamp", installed)
