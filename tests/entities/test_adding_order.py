"""An entity may count on those of earlier lists being there."""


async def test_lists_are_added_in_turn(kit):
    kit.seed_entries(procession={})

    async def scenario(home, see):
        await home.entry("procession")
        see("order", (await home.state("procession.order"))["attributes"]["order"])

    seen = await kit.twin(scenario, "procession")

    assert seen["order"] == [
        *(f"short{number}" for number in range(3)),
        *(f"long{number}" for number in range(20)),
        *("updated0", "updated1", "last", "waiting"),
    ]
