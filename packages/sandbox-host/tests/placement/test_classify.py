import pytest

from sandbox_host.admin.cli.home import reasons
from sandbox_host.placement.rules import (
    Needs,
    Placement,
    Reason,
    Records,
    classify,
    needs,
)

ASSIGNED = Placement("garage", Reason.ASSIGNED)
BUILT_IN = Placement("built-in", Reason.BUILT_IN)


def on_main(reason, detail=""):
    return Placement("main", reason, detail)


def built_in(domain="lamp", **rest):
    return {"domain": domain, "is_built_in": True, "config_flow": True} | rest


def custom(domain="lamp", **rest):
    return built_in(domain, is_built_in=False, **rest)


def place(manifest, files=(), **records):
    return classify(manifest, {"__init__.py", *files}, Records(**records))


def test_the_sandbox_itself_is_on_main_whatever_is_stored():
    placed = {"sandbox": ASSIGNED}

    assert place(custom("sandbox"), placed=placed) == on_main(Reason.ITSELF)


@pytest.mark.parametrize("manifest", [custom(), built_in(), built_in("template")])
@pytest.mark.parametrize("stored", [ASSIGNED, on_main(Reason.ASSIGNED), BUILT_IN])
def test_a_stored_placement_comes_before_every_rule(manifest, stored):
    domain = manifest["domain"]
    records = {"with_entries": {domain}, "needed_on_main": {domain}}

    assert place(manifest, ["tts.py"], placed={domain: stored}, **records) == stored


@pytest.mark.parametrize("manifest", [custom(), built_in()])
def test_what_was_configured_before_stays_on_main(manifest):
    assert place(manifest, with_entries={"lamp"}) == on_main(Reason.PREEXISTING)


@pytest.mark.parametrize(
    "manifest",
    [
        built_in(integration_type="system"),
        built_in(integration_type="entity"),
        built_in(integration_type="hardware"),
        *map(built_in, ("person", "mqtt", "bluetooth", "zeroconf", "sun")),
    ],
)
def test_the_runtime_stays_on_main(manifest):
    assert place(manifest, ["tts.py"]) == on_main(Reason.RUNTIME)


def test_a_dependency_of_something_on_main_stays_there():
    records = {"needed_on_main": {"lamp"}, "needed_in_group": {"lamp": "garage"}}

    assert place(built_in(), **records) == on_main(Reason.NEEDED_ON_MAIN)


def test_what_works_on_other_entities_stays_on_main():
    domains = """script automation scene cloud ai_task image template group homekit
        min_max statistics trend threshold derivative integration utility_meter filter
        mold_indicator bayesian generic_thermostat generic_hygrostat switch_as_x
        history_stats proximity"""

    for domain in domains.split():
        assert place(built_in(domain)) == on_main(Reason.WORKS_ON_OTHERS), domain


@pytest.mark.parametrize(
    "platform",
    ["hardware", "image_processing"],
)
@pytest.mark.parametrize("suffix", [".py", ""], ids=["module", "package"])
def test_a_platform_that_does_not_cross_keeps_a_built_in_on_main(platform, suffix):
    assert place(built_in(), ["light.py", platform + suffix]) == on_main(
        Reason.DOES_NOT_CROSS, platform
    )


@pytest.mark.parametrize(
    ("manifest", "detail"),
    [
        (built_in(dependencies=["alexa", "zone"]), "alexa"),
        (built_in(after_dependencies=["history"]), "history"),
        (built_in(lorawan=[{}]), "main's LoRaWAN network"),
    ],
)
def test_a_need_that_does_not_cross_keeps_a_built_in_on_main(manifest, detail):
    assert place(manifest) == on_main(Reason.DOES_NOT_CROSS, detail)


def test_a_built_in_with_yaml_stays_on_main():
    assert place(built_in(), in_yaml={"lamp"}) == on_main(Reason.YAML)
    assert place(built_in(config_flow=False)) == on_main(Reason.YAML)


@pytest.mark.parametrize(
    "manifest",
    [
        custom(),
        custom(integration_type="system"),
        custom(dependencies=["bluetooth", "http"], config_flow=False),
        *map(custom, ("template", "mqtt", "person")),
    ],
)
def test_nothing_earns_a_custom_integration_a_place_on_main(manifest):
    records = dict.fromkeys(("in_yaml", "needed_on_main"), (manifest["domain"],))

    assert place(manifest, ["tts.py"], **records) == Placement(
        f"custom.{manifest['domain']}", Reason.CUSTOM
    )


@pytest.mark.parametrize("manifest", [custom(), built_in()])
def test_a_dependency_joins_the_group_that_needs_it(manifest):
    assert place(manifest, needed_in_group={"lamp": "garage"}) == Placement(
        "garage", Reason.TOGETHER
    )


def test_any_other_built_in_goes_to_its_group():
    manifest = built_in(dependencies=["zone", "ffmpeg", "sensor", "hub"])

    assert (
        place(manifest, ["light.py", "api.py"], in_sandboxes={"hub": "custom"})
        == BUILT_IN
    )


def test_each_dependency_gets_one_treatment():
    manifest = custom(dependencies=["http", "zone", "hub", "alexa"])

    assert needs(manifest, {"light.py", "hardware.py"}, {"hub"}) == Needs(
        together=("hub",), absent=(("platform", "hardware"), ("dependency", "alexa"))
    )


def test_every_reason_has_words_of_its_own():
    assert len({on_main(reason).explain(reasons()) for reason in Reason}) == len(Reason)
    assert (
        on_main(Reason.DOES_NOT_CROSS, "tts").explain(reasons()).endswith("lacks: tts")
    )
