"""The entity table against the source of the installed Home Assistant.

Whatever a domain's package asks of an entity must work on the proxy: it is mirrored,
forwarded, or computed by the base class from members that are.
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

from sandbox_host.features.mixins import mixins_of
from sandbox_host.features.proxy import ProxyEntity, proxy_class
from sandbox_protocol.codec import Codec
from sandbox_protocol.seams import missing
from sandbox_protocol.tables.entities import (
    COMMON_PROPERTIES,
    ENTITY_DOMAINS,
    HASS_METHODS,
    QUERY_METHODS,
    UPDATE_METHOD,
    members_in,
)

DOMAINS = """air_quality alarm_control_panel binary_sensor button calendar camera
    climate cover date datetime device_tracker event fan geo_location humidifier image
    lawn_mower light lock media_player notify number remote scene select sensor siren
    switch text time timer_list todo update vacuum valve water_heater weather"""

# What the table has and older releases lack, by the oldest one that has it.
SINCE = {
    (2026, 10): {"lawn_mower.async_stop"},
    (2026, 11): {
        "camera.CameraEntityCapabilities",
        "camera.camera_entity_capabilities",
        "update.has_update",
    },
    (2026, 12): {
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
    "async_refresh_providers",
    "async_registry_entry_updated",
    "close_webrtc_session",  # Replaced only along with the offer, and forwarded then.
    "convert_to_native_value",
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
    "search",
    "self",
    "self._hass.config.units",
}


def package_of(domain):
    return import_module(f"homeassistant.components.{domain}")


def bases_of(domain):
    return [getattr(package_of(domain), name) for name in ENTITY_DOMAINS[domain].bases]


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


@cache
def asked_for(domain):
    """Return the names that the package may be using on an entity."""
    names = set()
    for node in outside_entity_classes(domain):
        match node:
            case ast.Attribute(value=owner, attr=name):
                owner = ast.unparse(owner)
                if owner not in NOT_ENTITIES and not owner[0].isupper():
                    names.add(name)
            case ast.Constant(str(name)) if name.lstrip("_").startswith("async_"):
                names.add(name)
    return names


def registered_methods(domain):
    """Return the method names that are registered as entity actions."""
    return {
        argument.value
        for node in outside_entity_classes(domain)
        if isinstance(node, ast.Call)
        and ast.unparse(node.func).endswith("_entity_service")
        for argument in (
            *node.args[2:3],
            *(k.value for k in node.keywords if k.arg == "func"),
        )
        if isinstance(argument, ast.Constant)
    }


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
    todo = [*(asked_for(domain) & members), *registered_methods(domain), *spec.defaults]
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
    assert len(ENTITY_DOMAINS) == 37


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
        for name in members_in(bases_of(domain)[0], spec.methods)
    ]
    queries = QUERY_METHODS - ({"async_create_timer"} if NOT_YET else set())

    assert {n for n, s in forwarded if s.return_annotation != "None"} == queries
    assert {n for n, s in forwarded if "hass" in s.parameters} == HASS_METHODS


@pytest.mark.parametrize("domain", SPECS)
def test_registered_actions_are_forwarded(domain):
    forwarded = members_in(bases_of(domain)[0], SPECS[domain].methods)

    assert registered_methods(domain) <= set(forwarded)


@pytest.mark.parametrize("domain", SPECS)
def test_the_proxy_answers_all_that_its_domain_asks(domain):
    for base in bases_of(domain):
        assert holes(domain, base, ENTITY_DOMAINS[domain]) <= LEFT_EMPTY, base


@pytest.mark.parametrize(
    ("domain", "name"),
    [
        ("lawn_mower", "async_dock"),  # registered by name
        pytest.param(  # named within an action
            "vacuum",
            "async_clean_segments",
            marks=pytest.mark.skipif(bool(NOT_YET), reason="It was named in the class"),
        ),
        ("climate", "max_temp"),  # read by an action
        ("update", "async_release_notes"),  # called by a WebSocket command
        ("media_player", "access_token"),  # read by a view
        ("camera", "use_stream_for_stills"),  # read by a view's helper
        ("image", "async_image"),  # called by a view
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
