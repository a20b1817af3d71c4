"""An entity may count on those of earlier lists being there."""

import re


async def test_lists_are_added_in_turn(kit):
    kit.seed_entries(procession={})

    async def scenario(home, see):
        await home.entry("procession")
        see("order", (await home.state("procession.order"))["attributes"]["order"])
        await home.wait_for_log("Detected that")
        see("blamed", {*re.findall(r"Detected that (.*?'.*?')", home.log)})

    seen = await kit.twin(scenario, "procession")

    assert seen["blamed"] == {"custom integration 'procession'"}
    assert seen["order"] == [
        *(f"short{number}" for number in range(3)),
        *(f"long{number}" for number in range(20)),
        *("updated0", "updated1", "last", "waiting"),
    ]


async def test_a_platform_starts_when_the_earlier_ones_have_added_theirs(kit):
    domains = ("binary_sensor", "sensor", "switch")

    async def scenario(home, see):
        await home.flow("relay_race")
        for team in ("discovered", "entry"):
            states = [
                await home.wait_for_state(f"{each}.{team}_2", "unknown")
                for each in domains
            ]
            found = [len(each["attributes"]["after"]) for each in states]
            # Discovered platforms race with their imports, in any Home Assistant.
            see(team, sorted(found) if team == "discovered" else found)

    # A real home has these loaded. While they load, no order is certain.
    loaded = "".join(f"{each}:\n" for each in domains)
    seen = await kit.twin(scenario, "relay_race", configuration=loaded)

    assert seen == {"discovered": [0, 2, 4], "entry": [0, 2, 4]}
