"""The entity table against the source of the installed Home Assistant.

Whatever a domain's package asks of an entity on main must work on the proxy: it is
mirrored, forwarded, or computed by the base class from members that are.
"""

from annotationlib import Format
import ast
from dataclasses import replace
from functools import cache
from importlib import import_module
from inspect import getattr_static, getfile, iscoroutinefunction, signature
from pathlib import Path

from homeassistant.const import MAJOR_VERSION, MINOR_VERSION, __version__
from homeassistant.helpers.entity import Entity
import pytest

from sandbox_host.features.entities.mixins import mixins_of
from sandbox_host.features.entities.proxy import ProxyEntity
from sandbox_host.features.entities.proxy_class import proxy_class
from sandbox_protocol.seams import missing
from sandbox_protocol.tables.entities import (
    CLIENT_SEEN,
    COMMON_PROPERTIES,
    ENTITY_DOMAINS,
    HASS_METHODS,
    LIGHT_PROFILES,
    QUERY_METHODS,
    ROW_ISSUES,
    UPDATE_METHOD,
    members_in,
)
from sandbox_protocol.wire.codec import Codec

DOMAINS = """ai_task air_quality alarm_control_panel assist_satellite
    binary_sensor button calendar camera climate conversation
    cover date datetime device_tracker event fan geo_location humidifier image
    infrared lawn_mower light lock media_player notify number radio_frequency
    remote scene select sensor siren stt
    switch text time timer_list todo tts update vacuum valve wake_word
    water_heater weather"""

# What the table has and older releases lack, by the oldest one that has it.
SINCE = {
    (2026, 11): {
        "camera.CameraEntityCapabilities",
        "camera.camera_entity_capabilities",
        "update.has_update",
    },
    (2026, 12): {
        "radio_frequency.RadioFrequencyReceiverEntity",
        "timer_list",
        "update.UpdateReleaseNotesMessage",
        "update.release_notes_messages",
    },
}
NOT_YET = {
    name
    for release, names in SINCE.items()
    if release > (MAJOR_VERSION, MINOR_VERSION)
    for name in names
}
SPECS = {
    domain: replace(
        spec,
        **{
            part: tuple(
                n for n in getattr(spec, part) if f"{domain}.{n}" not in NOT_YET
            )
            for part in ("properties", "methods", "records")
        },
    )
    for domain, spec in ENTITY_DOMAINS.items()
    if domain not in NOT_YET
}

# With these, a scanner of an older release would register a device. The real one has.
LEFT_EMPTY = {"hostname", "mac_address"} if NOT_YET else set()

# The proxy is a real entity on main, so it has these in its own right.
MAINS_OWN = {
    "async_remove",
    "async_set_context",
    "async_write_ha_state",
    "entity_id",
    "hass",
    "platform",
    "registry_entry",
}

# Not marked final, yet no integration is meant to replace them.
AS_GOOD_AS_FINAL = {
    "async_internal_added_to_hass",
    "async_process_audio_stream_with_progress",  # It falls back to what is forwarded.
    "async_refresh_providers",
    "async_registry_entry_updated",
    "close_webrtc_session",  # Replaced only along with the offer, and forwarded then.
    "convert_to_native_value",
}

# Only the handlers of actions that run in the child call these.
HANDLERS_HELPERS = {
    "filter_turn_off_params",
    "filter_turn_on_params",
    "process_turn_off_params",
    "process_turn_on_params",
    "_color_xy_to_temperature_kelvin",
}

# Any object counts as an entity, except those that go by these names.
NOT_ENTITIES = {
    "config",
    "entry",
    "ex",
    "first_result",
    "hass.config.units",
    "instance",
    "item",
    "message",
    "profile",
    "record",
    "search",
    "self",
    "self._hass.config.units",
    "super()",
}


def package_of(domain):
    return import_module(f"homeassistant.components.{domain}")


def bases_of(domain):
    names = (e for e in ENTITY_DOMAINS[domain].bases if f"{domain}.{e}" not in NOT_YET)
    return [getattr(package_of(domain), name) for name in names]


@cache
def parse(path):
    return ast.parse(Path(path).read_bytes())


def class_bodies(base):
    """Yield each statement that the domain's classes add to `Entity`."""
    for cls in base.__mro__:
        if cls not in Entity.__mro__:
            for node in parse(getfile(cls)).body:
                if isinstance(node, ast.ClassDef) and node.name == cls.__name__:
                    yield from node.body


def members_of(base):
    declared = (n.target.id for n in class_bodies(base) if isinstance(n, ast.AnnAssign))
    return {*dir(base), *declared}


def outside_entity_classes(domain):
    """Yield every node of the package that is not part of an entity's class."""
    package = package_of(domain)
    for path in Path(package.__file__).parent.glob("*.py"):
        if path.stem == "legacy":  # Platforms from before there were entities.
            continue
        for node in parse(path).body:
            if isinstance(node, ast.ClassDef):
                module = f"{package.__name__}.{path.stem}".removesuffix(".__init__")
                if path.stem in ("__init__", "entity") and issubclass(
                    getattr(import_module(module), node.name), Entity
                ):
                    continue
            yield from ast.walk(node)


def registrations(domain):
    """Yield each entity action's name as it is written, its handler and its node."""
    for node in outside_entity_classes(domain):
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(
            "_entity_service"
        ):
            given = dict(zip(("name", "schema", "func"), node.args, strict=False))
            given |= {each.arg: each.value for each in node.keywords}
            yield ast.unparse(given["name"]).lower().strip("'"), given["func"], node


@cache
def asked_for(domain, main_actions):
    """Return the names that the package may be using on an entity on main."""
    in_child = [
        handler
        for name, handler, _ in registrations(domain)
        if not name.endswith(main_actions)
    ]
    functions = HANDLERS_HELPERS.union(map(ast.unparse, in_child))
    skipped = {*in_child}.union(
        *(
            ast.walk(node)
            for node in outside_entity_classes(domain)
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
            and node.name in functions
        )
    )
    names = set()
    for node in set(outside_entity_classes(domain)) - skipped:
        match node:
            case ast.Attribute(value=owner, attr=name):
                owner = ast.unparse(owner)
                if owner not in NOT_ENTITIES and not owner[0].isupper():
                    names.add(name)
            case ast.Constant(str(name)) if name.lstrip("_").startswith("async_"):
                names.add(name)
    return names


def used_on_self(function, members):
    for node in ast.walk(function):
        match node:
            case ast.Attribute(value=ast.Name("self"), attr=name):
                yield name
            case ast.Call(
                func=ast.Name("getattr"),
                args=[ast.Name("self"), ast.JoinedStr([ast.Constant(prefix), *_]), *_],
            ):
                yield from (each for each in members if each.startswith(prefix))


def holes(domain, base, spec):
    """Return what is asked of a proxy, and only the real entity could answer."""
    members = members_of(base)
    provided = MAINS_OWN.union(
        *(
            vars(cls)
            for cls in proxy_class(base, spec, frozenset(), mixins_of(domain, ())).mro()
            if cls not in (*base.mro(), *ProxyEntity.mro())
        )
    )
    todo = [*(asked_for(domain, spec.main_actions) & members), *spec.defaults]
    if spec.notifies:
        todo.append("_async_write_ha_state")
    if spec.reads_options:
        todo += ["async_internal_added_to_hass", "async_registry_entry_updated"]
    seen, found = set(), set()
    while todo:
        if (name := todo.pop()) in seen or name in provided:
            continue
        seen.add(name)
        functions = [n for n in class_bodies(base) if getattr(n, "name", "") == name]
        if name.startswith("_attr_") or not (
            name.startswith("_")
            or name in (*spec.defaults, *AS_GOOD_AS_FINAL)
            or any("final" in map(ast.unparse, f.decorator_list) for f in functions)
        ):
            found.add(name)
        elif functions:
            # An override hides what it overrides, unless it calls that.
            if "super()" not in ast.unparse(functions[0]):
                del functions[1:]
            todo += (each for f in functions for each in used_on_self(f, members))
    return found


def test_the_domains():
    assert list(ENTITY_DOMAINS) == DOMAINS.split()


@pytest.mark.parametrize("domain", SPECS)
def test_every_name_exists(domain):
    spec, bases = SPECS[domain], bases_of(domain)

    assert all(issubclass(base, Entity) for base in bases)
    for index, base in enumerate(bases):
        assert not any(issubclass(later, base) for later in bases[index + 1 :])
    for name in (*COMMON_PROPERTIES, *spec.properties):
        found = [getattr_static(b, n) for b in bases for n in members_in(b, (name,))]
        assert found, name
        assert not any(map(callable, found)), name
    for base in bases:
        for name in (*spec.methods, UPDATE_METHOD):
            [known] = members_in(base, (name,))
            assert iscoroutinefunction(getattr(base, known)), name
        assert set(spec.defaults) <= set(dir(base))
        path = f"{base.__module__}:{base.__name__}"
        assert not missing([f"{path}.{name}" for name in spec.readings], __version__)


@pytest.mark.parametrize("domain", [d for d, s in SPECS.items() if s.records])
def test_records_keep_each_argument_in_an_attribute(domain):
    package = package_of(domain)
    ENTITY_DOMAINS[domain].allow_classes(Codec(), package)

    assert len(ENTITY_DOMAINS[domain].record_classes(package)) == len(
        SPECS[domain].records
    )
    assert not missing(
        [
            f"{record.__module__}:{record.__name__}.{argument}"
            for record in ENTITY_DOMAINS[domain].record_classes(package)
            for argument in signature(record).parameters
        ],
        __version__,
    )


def test_methods_with_a_result_or_with_hass_are_listed_as_such():
    forwarded = [
        (
            name,
            signature(
                getattr(bases_of(domain)[0], name), annotation_format=Format.STRING
            ),
        )
        for domain, spec in SPECS.items()
        for name in spec.forwarded(bases_of(domain)[0], Entity)
    ]
    queries = QUERY_METHODS - ({"async_create_timer"} if NOT_YET else set())

    assert {n for n, s in forwarded if s.return_annotation != "None"} == queries
    assert {n for n, s in forwarded if "hass" in s.parameters} == HASS_METHODS


@pytest.mark.parametrize("domain", SPECS)
def test_an_action_on_all_entities_at_once_stays_on_main(domain):
    names = {
        name: "batched" in ast.unparse(node.func)
        for name, _, node in registrations(domain)
    }
    kept = SPECS[domain].main_actions

    assert all(name.endswith(kept) for name, batched in names.items() if batched)
    assert all(any(name.endswith(each) for name in names) for each in kept)


def test_the_names_that_are_home_assistants():
    assert package_of("light").DATA_PROFILES == LIGHT_PROFILES
    assert package_of("device_tracker").CONNECTED_DEVICE_REGISTERED == CLIENT_SEEN
    for domain, prefix in ROW_ISSUES.items():
        assert not missing(
            [f"homeassistant.components.{domain}~{prefix[:-1]}"], __version__
        )


@pytest.mark.parametrize("domain", SPECS)
def test_the_proxy_answers_all_that_its_domain_asks(domain):
    for base in bases_of(domain):
        assert holes(domain, base, ENTITY_DOMAINS[domain]) <= LEFT_EMPTY, base


@pytest.mark.parametrize(
    ("domain", "name"),
    [
        ("todo", "async_move_todo_item"),  # called by a WebSocket command
        ("todo", "todo_items"),  # read by one
        ("media_player", "access_token"),  # read by a view
        ("camera", "use_stream_for_stills"),  # read by a view's helper
        ("image", "content_type"),  # read by a view
        ("weather", "native_wind_speed_unit"),  # read by the base class, three deep
        ("device_tracker", "latitude"),  # read to work out the zone
    ],
)
def test_a_name_missing_from_a_row_is_noticed(domain, name):
    spec = ENTITY_DOMAINS[domain]
    without = replace(
        spec,
        properties=tuple(each for each in spec.properties if each != name),
        methods=tuple(each for each in spec.methods if each != name),
    )

    assert any(name in holes(domain, base, without) for base in bases_of(domain))
