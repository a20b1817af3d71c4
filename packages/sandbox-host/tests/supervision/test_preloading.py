"""When the template starts, and what it is asked to import."""

import asyncio
import os
from unittest.mock import Mock

import pytest

from sandbox_host.model.settings import Settings
from sandbox_host.placement.placer import Placer
from sandbox_host.placement.rules import Placement, Reason
from sandbox_host.supervision import preloading
from sandbox_host.supervision.preloading import components_named, start_early
from sandbox_host.supervision.processes.home_template import (
    async_template,
    give_head_start,
)

SOURCE = """
from homeassistant.components.recorder.statistics import get_metadata
from homeassistant.components import frontend as pages, camera
from homeassistant.components import (
    light,
    mqtt,
)
group = "lovelace"
"""


def placer_of(tmp_path, group, *, in_yaml=("lamp",), **options):
    (folder := tmp_path / "custom_components/lamp/parts").mkdir(parents=True)
    (folder.parent / "manifest.json").write_text("{}")
    (folder / "sums.py").write_text(SOURCE)
    os.mkfifo(folder / "pipe.py")
    Placer(tmp_path).keep({})
    Placer(tmp_path).replace({"lamp": Placement(group, Reason.ASSIGNED)})
    placer = Placer(tmp_path, in_yaml=in_yaml)
    placer.settings = Mock(of=lambda _: Mock(**vars_of(group) | options), remote=())
    return placer


def vars_of(group):
    own = Settings().of(group)
    return {each: getattr(own, each) for each in ("cold_start", "python", "external")}


def test_the_heavy_components_that_a_sandbox_imports_are_named(tmp_path):
    named = components_named(placer_of(tmp_path, "lamp"))

    assert named == {"frontend", "mqtt", "recorder"}


@pytest.mark.parametrize(
    ("group", "options", "starts"),
    [
        ("lamp", {}, True),
        ("main", {}, False),
        ("lamp", {"in_yaml": ()}, False),
        ("lamp", {"cold_start": True}, False),
        ("lamp", {"external": True}, False),
    ],
)
async def test_only_a_boot_that_will_fork_keeps_it(
    tmp_path, monkeypatch, group, options, starts
):
    monkeypatch.setattr(preloading, "queue_early", Mock())
    placer = placer_of(tmp_path, group, **options)
    hass = Mock(data={}, loop=asyncio.get_running_loop(), is_running=False)
    hass.config.config_dir = tmp_path
    template = async_template(hass)
    template.start, template.discard = Mock(), Mock()

    give_head_start(hass)
    await asyncio.sleep(0)
    assert template.start.called is (group != "main")

    start_early(hass, placer)
    await asyncio.sleep(0)
    assert template.discard.called is not starts
