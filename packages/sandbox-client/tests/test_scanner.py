"""What a scan of an integration's source finds, and what it leaves out."""

import json
from random import Random

import pytest

from sandbox_client.launch.scanner.signs import scan
from sandbox_protocol.tables.findings import MAX_VALUES, Sign, checked

CALL = "hass.services.async_call"
PATCH = "from homeassistant.helpers import template\n"
REGISTER = "hass.services.async_register"
COMMAND = "websocket_api.websocket_command"
UNPACK = "zipfile.ZipFile(name).extractall"


@pytest.fixture
def found(tmp_path):
    def scan_modules(source, **others):
        folder = tmp_path / "acme"
        for name, text in {"__init__": source, **others}.items():
            path = folder / f"{name}.py"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return {sign: values for sign, values in scan(folder).items() if values}

    return scan_modules


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            f"{CALL}('light', 'turn_on', data)",
            {"calls": ["light.turn_on"], "targets": ["light.*"]},
        ),
        (
            f"{CALL}(domain='siren', service=x, target={{'entity_id': ['siren.a']}})",
            {"calls": ["siren.*"], "targets": ["siren.a"]},
        ),
        (f"{CALL}(domain, name)", {"calls": ["*"]}),
        (f"partial({CALL}, 'light')", {"calls": ["*"]}),
        ("from x import async_call_from_config as run\nrun(hass)", {"calls": ["*"]}),
        (f"{CALL}('acme', 'own')", {}),
        (f'# {CALL}("a", "b")\n"{CALL}(a, b)"', {}),
        ("self._hass.states.get('sun.sun')", {"reads": ["sun.sun"]}),
        ("hass.states.async_all(('fan', 'light'))", {"reads": ["fan.*", "light.*"]}),
        ("hass.states.async_entity_ids()", {"reads": ["*"]}),
        ("hass.states.async_all(domain); hass.states.get(f'sensor.{x}')", {}),
        ("hass.bus.async_listen('zha_event', f)", {"listens": ["zha_event"]}),
        ("mqtt.async_publish(hass, 'a/' + 'b', 1)", {"publishes": ["a/b"]}),
        ("hass.auth.async_create_system_user('Hall')", {"accounts": ["Hall"]}),
        ("auth.async_create_system_user('Hall', group_ids=['system-admin'])", {}),
        ("lovelace_data.dashboards; self.dashboards", {"uses": ["dashboards"]}),
        ("self.dashboards", {}),
        (
            "from homeassistant.components import modbus\nmodbus.get_hub(hass, name)",
            {"uses": ["modbus_hub"], "imports": ["modbus"]},
        ),
        ("from .hub import get_hub\nget_hub(hass)", {}),
        ("thread.async_get_preferred_dataset(hass)", {"uses": ["thread"]}),
        (f"{PATCH}template.Template.render = f", {"patches": ["Template.render"]}),
        (f"{PATCH}setattr(template, name, f)", {"patches": ["template.*"]}),
        (f"{PATCH}def f(template):\n  template.hass = hass", {}),
        (f"{REGISTER}('light', 'turn_on', f)", {"actions": ["light.turn_on"]}),
        ("async_register_admin_service(hass, 'zone', x, f)", {"actions": ["zone.*"]}),
        (f"old = found.job.target\n{REGISTER}(domain, name, f)", {"actions": ["*"]}),
        (
            "hass.services._services['light'][name] = new",
            {"actions": ["*"], "reaches": ["hass.services._services"]},
        ),
        (f"{REGISTER}(self.domain, 'a', f); {REGISTER}('notify', 'acme', f)", {}),
        (f"old = found.job.target\n{REGISTER}('acme', name, f)", {}),
        (
            f"@{COMMAND}({{Required('type'): 'frontend/get_user_data'}})\ndef f(): ...",
            {"commands": ["frontend/get_user_data"]},
        ),
        ("async_register_command(h, 'get_states', f, s)", {"commands": ["get_states"]}),
        (f"{COMMAND}({{'type': 'config/acme', 'kind': 'get_states'}})", {}),
        ("hass.data['zha'].x", {"reaches": ["hass.data[zha]"]}),
        ("hass.data['mine'] = hass.data['mine'] or hass.data['acme_cache']", {}),
        (f"{UNPACK}(root / 'custom_components' / x)", {"uses": ["installing"]}),
        (f"ME = 'acme'\n{UNPACK}(f'{{root}}/custom_components/{{ME}}/bin')", {}),
        ("open(f'custom_components/{name}/manifest.json')", {}),
    ],
)
def test_what_the_source_spells_out(found, source, expected):
    assert found(source) == expected


def test_constants_are_followed_into_other_modules_and_home_assistant(found):
    source = """
from homeassistant.components import cover
from homeassistant.const import ATTR_ENTITY_ID, SERVICE_OPEN_COVER, Platform
from . import const
from .const import *

async def act(hass, EVENT):
    data = {ATTR_ENTITY_ID: const.GATE}
    await hass.services.async_call(cover.DOMAIN, SERVICE_OPEN_COVER, data)
    hass.states.async_all(Platform.LOCK.value)
    hass.bus.fire(Events.RANG)
    hass.bus.fire(EVENT)
"""
    const = (
        "GATE: str = 'cover.gate'\nEVENT = 'no'\nclass Events:\n  RANG = f'{GATE}_x'"
    )

    assert found(source, const=const) == {
        "calls": ["cover.open_cover"],
        "targets": ["cover.gate"],
        "reads": ["lock.*"],
        "fires": ["cover.gate_x"],
        "imports": ["cover"],
    }


def test_its_own_platform_and_what_a_user_watches_are_left_out(found):
    listing = "hass.states.async_all()"
    others = {"light": "", "config_flow": listing, "tests/test_it": listing}

    assert found(f"{CALL}('light', 'turn_on', data)", **others) == {
        "calls": ["light.turn_on"],
        "uses": ["entities"],
    }


def test_nothing_is_run_and_no_module_spoils_the_rest(found, tmp_path):
    doubling = "".join(f"a{n + 1} = a{n} + a{n}\n" for n in range(99))
    others = {
        "broken": "def (",
        "binary": b"\xff\x00",
        "deep": "x = " + "+".join("a" * 5000),
        "circle": "from .circle import *\na = b\nb = a\nhass.bus.fire(a, c)",
        "growing": f"a0 = 'x'\n{doubling}hass.bus.fire(a99)",
        "many": "\n".join(f"hass.bus.listen('e{n}')" for n in range(500)),
    }

    result = found(f"open({str(tmp_path / 'ran')!r}, 'w')\nbus.fire('x')", **others)

    assert result["fires"] == ["x"]
    assert len(result["listens"]) == MAX_VALUES
    assert not (tmp_path / "ran").exists()


def test_any_output_is_cut_down_to_short_plain_texts():
    random = Random(0)
    odd = [None, 1, [], {}, "", "a\n", '"', "\\", "é", "x" * 101, "x" * 100, "a.b"]
    for _ in range(50):
        data = {
            key: random.choice([*odd, random.choices(odd, k=2000)])
            for key in (*Sign, "other")
        }

        findings = checked(data)

        assert findings.keys() == {*Sign}
        assert {e for each in findings.values() for e in each} <= {"x" * 100, "a.b"}
        assert len(json.dumps(findings)) < 128 * 1024
    with pytest.raises(ValueError, match="no object"):
        checked([])
