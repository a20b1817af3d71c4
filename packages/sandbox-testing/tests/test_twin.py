import pytest

from sandbox_testing import twin


@pytest.fixture
def run_twin(tmp_path, lamp_post):
    def run(scenario, domains=("lamp_post",)):
        return twin(
            scenario,
            domains=domains,
            directory=tmp_path,
            custom_components=[lamp_post],
            forked=True,
        )

    return run


async def test_twins_that_agree_return_masked_observations(run_twin):
    async def scenario(home, see):
        await home.flow("lamp_post", {"street": "Elm"})
        see("entry", await home.entry("lamp_post"))
        see("snapshot", await home.snapshot("lamp_post"))
        growing = [home.url]
        see("copied", growing)
        growing.append(home.pid)

    seen = await run_twin(scenario)

    assert seen["entry"]["entry_id"] == "<id:1>"
    assert seen["entry"]["created_at"] == "<now:float>"
    [row] = seen["snapshot"]["entities"].values()
    assert row["unique_id"] == "<id:1>_lamp"
    assert seen["copied"] == ["http://127.0.0.1:<port>"]


async def test_a_difference_fails_with_its_path(run_twin):
    async def scenario(home, see):
        await home.flow("lamp_post", {"street": "Elm"})
        await home.entry("lamp_post")
        located = await home.call("lamp_post.locate", return_response=True)
        see("on main", located["pid"] == home.pid)

    expected = r"\['on main'\]\s+plain: +True\s+sandboxed: False"
    with pytest.raises(AssertionError, match=expected):
        await run_twin(scenario)


async def test_a_scenario_that_observes_nothing_fails(run_twin):
    async def scenario(home, see):
        pass

    with pytest.raises(AssertionError, match="observed nothing"):
        await run_twin(scenario)


async def test_a_scenario_that_never_reaches_the_sandbox_fails(run_twin):
    async def scenario(home, see):
        see("same", True)

    with pytest.raises(AssertionError, match="lamp_post is not in one running group"):
        await run_twin(scenario)


@pytest.mark.parametrize("domains", [[], "lamp_post"])
async def test_a_twin_needs_a_list_of_domains(run_twin, domains):
    with pytest.raises(ValueError, match="at least one domain"):
        await run_twin(None, domains)
