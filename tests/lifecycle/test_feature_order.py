"""The order of main's features comes from what they need, and not from their table."""

import os
from pathlib import Path
from random import Random
import re
import signal

import pytest
from tests.support import onlooker

import sandbox_host
from sandbox_host.features.table import rows
from sandbox_protocol.ordering import in_order
from sandbox_protocol.tables.capabilities import CAPABILITIES
from sandbox_testing import eventually

# In each, a feature takes a step before the next, and closes after it.
CHAINS = [
    "IntegrationBridge GrantKeeper EntryMirror DeviceMirror RowMirror RecordFeed",
    "CoreConfigSender CatchUp GrantKeeper",
    "CoreConfigSender SourceReopener",
    "Checkpoints StorageKeeper DelayedSaves",
    "EntryMirror IssueMirror",
    "RecordFeed AttachmentKeeper",
]


@pytest.mark.parametrize("chain", CHAINS)
def test_what_must_come_first_does_in_any_table(chain):
    for seed in range(200):
        Random(seed).shuffle(table := rows())
        names = [each.__name__ for each in in_order([row.load() for row in table])]

        assert len(names) == len(table)
        assert sorted(chain.split(), key=names.index) == chain.split()


def test_no_feature_needs_one_that_may_be_off_without_it():
    capabilities = {row.load(): row.capability for row in rows()}
    for kind, own in capabilities.items():
        certain = {None, own, *(CAPABILITIES[own].builds_on if own else ())}

        assert {capabilities[each] for each in kind.needed.values()} <= certain, kind


def test_each_feature_that_is_sought_by_name_is_an_optional_one():
    source = "".join(
        map(Path.read_text, Path(sandbox_host.__file__).parent.rglob("*.py"))
    )
    sought = set(re.findall(r'optional_feature\(\s*"(\w+)"', source))

    assert sought
    assert sought <= {row.name for row in rows() if row.capability}


async def test_a_home_works_with_the_table_shuffled(kit):
    onlooker.install(kit.directory)
    async with kit.home("gadget", configuration="onlooker:") as home:
        await kit.add_gadget(home)
        await kit.grant(home, "gadget", read=["*"])
        before, orders = await home.snapshot("gadget"), set()

        for seed in range(3):
            await kit.run(home, "save", answer=seed)
            await onlooker.ask(home, "shuffle_features", seed)
            os.kill(pid := await home.sandbox_pid("gadget"), signal.SIGKILL)
            await kit.replaced(home, pid)
            orders.add(tuple(await onlooker.ask(home, "features", "gadget")))

            assert await kit.saved(home) == seed
            await home.call("light.turn_on", entity_id=kit.lamp, brightness=seed + 1)
            assert (await home.state(kit.lamp))["attributes"]["brightness"] == seed + 1

            async def has_the_same_records():
                now = await home.snapshot("gadget")
                return all(
                    len(now[each]) == len(before[each])
                    for each in ("actions", "devices", "entities", "states")
                )

            await eventually(has_the_same_records)

        assert len(orders) == 3
        assert "Refused" not in home.log
