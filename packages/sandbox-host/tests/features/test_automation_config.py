"""What a child gets to see of an automation."""

import pytest

from sandbox_host.features.automation.automation_config import (
    dotted_names,
    used_variables,
)

VARIABLES = {"pin": 1234, "key": "id", "trigger": {"id": "a", "payload": {"x": 1}}}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("pin", {}),
        ("{{ 'pin' }} {# pin #}", {}),
        ("{{ pin", {}),
        ("{{ pin | unknown_filter }}", {"pin": 1234}),
        ("{{ trigger.id }}", {"trigger": {"id": "a"}}),
        ("{{ trigger['payload'].x }}", {"trigger": {"payload": {"x": 1}}}),
        ("{{ trigger.id }} {{ trigger }}", {"trigger": VARIABLES["trigger"]}),
        ("{{ trigger.get('id') }}", {"trigger": VARIABLES["trigger"]}),
        ("{{ trigger[key] }}", {"key": "id", "trigger": VARIABLES["trigger"]}),
        ("{% for n in [pin] %}{% break %}{% endfor %}", {"pin": 1234}),
    ],
)
def test_only_used_variables_cross(text, expected):
    assert used_variables({"data": [{"text": text}]}, VARIABLES) == expected


def test_entity_ids_are_found_in_templates():
    config = {"entity_id": ["light.a"], "text": "{{ states.sensor.b.state }}"}
    assert dotted_names(config) >= {"light.a", "sensor.b"}
