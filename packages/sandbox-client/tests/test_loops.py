"""What a loop over a registry is taken to want, going by its source."""

import inspect
from pathlib import Path
import runpy
import textwrap

import pytest

from sandbox_client.features.lifecycle.capability_use import (
    absent_in,
    platforms_in,
    used_in,
)
from sandbox_client.features.shared_home.loops import wanted_by
from sandbox_client.features.shared_home.seeking import of_record

ALL, OWN = None, set()

LOOPS = {
    "return [e for e in rows.values() if e.platform == DOMAIN]": OWN,
    "return [e for e in rows.values() if e.platform != DOMAIN]": ALL,
    "return [e for e in rows if e.platform in ('hue', 'zha')]": {
        "integration:hue",
        "integration:zha",
    },
    "return {k for k, e in rows.items() if e.config_entry_id == self.id}": {"entry:1"},
    "return [e for e in rows if e.config_entry_id == self.find()]": OWN,
    "return [e for e in rows if e.platform == DOMAIN or e.domain == 'fan']": {"fan.*"},
    "return [e for e in rows if e.platform == DOMAIN or e.disabled]": ALL,
    "return [e for e in rows if e.domain == 'fan' and e.device_id == self.id]": {
        "device:1"
    },
    "return any(e.unique_id == self.id for e in rows.values())": OWN,
    "return [d for d in rows for i in d.identifiers if i[0] == DOMAIN]": OWN,
    "return [d for d in rows if (DOMAIN, self.id) in d.identifiers]": OWN,
    "return [k for k in sorted(rows) if k.startswith('sensor.acme_')]": OWN,
    "return [k for k in rows if k.startswith('sensor.acmeter')]": {"sensor.*"},
    "return [e for e in rows if self.is_wanted(e)]": ALL,
    "return [e for e in rows if self.kind == DOMAIN]": ALL,
    "return list(rows.values())": ALL,
    """
    from homeassistant.helpers.device_registry import DeviceInfo
    self.info = DeviceInfo(identifiers={(DOMAIN, self.id)}, name="Hall")
    for e in list(rows.values()):
        if e.device_info == self.info:
            return e
    """: OWN,
    """
    self.info = {"identifiers": {("zha", self.id)}, "name": DOMAIN}
    return [e for e in rows if e.device_info == self.info]
    """: ALL,
    """
    mine = {(DOMAIN, self.id)}
    return [e for e in rows if e.device_info["identifiers"] == mine]
    """: OWN,
    """
    both = {(DOMAIN, self.id), ("zha", self.id)}
    return [e for e in rows if e.device_info["identifiers"] & both]
    """: ALL,
    """
    for e in list(rows.values()):  # größer
        if not e.domain == "fan":
            continue
        print(e)
    """: {"fan.*"},
    """
    for e in rows.values():
        if e.domain == "automation":
            print(e)
            continue
        if e.domain == "script" and e.unique_id:
            print(e)
    """: {"automation.*", "script.*"},
    """
    for e in rows.values():
        if e.platform == DOMAIN:
            continue
        print(e)
    """: ALL,
    """
    for e in rows.values():
        print(e)
        if e.platform == DOMAIN:
            print(e)
    """: ALL,
    """
    for e in rows.values():
        if e.platform == DOMAIN:
            print(e)
        else:
            print(e)
    """: ALL,
    """
    for device in (
        rows
        .values()
    ):
        try:
            for domain, key in device.identifiers:
                if domain == DOMAIN:
                    print(key)
        except ValueError:
            pass
    """: OWN,
    """
    found = list(rows.values())
    return [e for e in found if e.platform == DOMAIN]
    """: OWN,
    """
    found = list(rows.values())
    return [e for e in found if e.platform == DOMAIN], len(found)
    """: ALL,
}


class Rows:
    """An empty registry, which notes what each search of it wants."""

    def __init__(self):
        self.wanted = []

    def __iter__(self):
        frame = inspect.currentframe().f_back
        self.wanted.append(wanted_by(frame, {"acme"}, of_record))
        return iter(())

    values = items = __iter__


@pytest.mark.parametrize(("body", "wanted"), LOOPS.items())
def test_what_a_loop_wants(tmp_path, body, wanted):
    head = "DOMAIN = 'acme'\nclass Acme:\n  id = '1'\n  def run(self, rows):\n"
    path = tmp_path / "acme.py"
    path.write_text(head + textwrap.indent(textwrap.dedent(body), "    "))

    runpy.run_path(path)["Acme"]().run(rows := Rows())

    assert rows.wanted == [wanted]


def test_code_without_source_wants_everything():
    code = "[e for e in rows if e.platform == 'acme']"
    eval(code, {"rows": (rows := Rows())})  # noqa: S307

    assert rows.wanted == [ALL]


def write(folder: Path, **files):
    for name, text in files.items():
        (folder / f"{name}.py").write_text(textwrap.dedent(text))


def test_only_what_the_code_uses_is_a_gap(tmp_path):
    write(
        tmp_path,
        backup='"""Has no async_pre_backup."""',
        group="def async_describe_on_off_states(hass, registry): ...",
        light="""
        from homeassistant.components import (
            bluetooth,  # for the proxies
        )
        from homeassistant.components.counter import DOMAIN, Counter
        # from homeassistant.components.timer import async_setup
        def late():
            from custom_components.other.api import connect
        """,
    )

    assert absent_in(tmp_path, {"bluetooth", "counter", "other", "timer"}) == [
        ("platform", "group"),
        ("dependency", "bluetooth"),
        ("dependency", "other"),
    ]


def test_a_platform_takes_more_than_a_file(tmp_path):
    entry = "async def async_setup_entry(hass, entry, add): ..."
    write(
        tmp_path,
        __init__="PLATFORMS = [Platform.STT, 'infrared', 'cast']  # Platform.TTS",
        cast="def copy(): ...",
        image_processing="def setup_platform(hass, config, add): ...",
        **dict.fromkeys(("infrared", "stt", "tts"), entry),
    )

    assert platforms_in(tmp_path) == ["image_processing"]


def test_a_word_in_a_comment_is_no_use(tmp_path):
    write(tmp_path, light='URL = "a#b"; async_delay_save()  # or IntentHandler')

    assert used_in(tmp_path, ["delayed_saves", "intents"]) == {"delayed_saves"}
