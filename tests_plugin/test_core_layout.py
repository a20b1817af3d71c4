"""The plugin and the runner on built-in integrations, in a checkout like Core's."""

import json


def test_each_folder_has_its_domain_placed_by_classify(core):
    run = core.sandboxed()

    assert run.exit_code == 0
    assert "homeassistant-custom-component" not in run.output
    assert {name: case.usage["routed"] for name, case in run.cases.items()} == {
        "test_moon_flow": True,
        "test_moon_phase": True,
        "test_derivative_platform": False,
    }


def test_runner_takes_domains_and_forces_one(core):
    run = core.compat(
        "moon", "derivative", "--force", "--grant=read=sensor.meter", "--jobs=2"
    )

    assert run.exit_code == 0
    report = json.loads((core.path / "sandbox-compat/report.json").read_text())
    assert [
        (suite["name"], suite["counted"], suite["percent"])
        for suite in report["suites"]
    ] == [("moon", 2, 100), ("derivative", 1, 100)]
