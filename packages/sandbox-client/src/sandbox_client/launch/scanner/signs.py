"""Finds in an integration's modules what it does to the rest of the home."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
import re

from sandbox_protocol.tables.entities import ENTITY_DOMAINS
from sandbox_protocol.tables.findings import ANY, Findings, Sign, Use, checked

from ...features.lifecycle.capability_use import platforms_in
from .constants import HOLE, Constants, Namespace, dotted, parse

_MAX_FILES = 2000

# A user is looking on when these run, so a refusal there comes in time.
_ATTENDED = ("config_flow", "diagnostics", "options_flow", "repairs", "system_health")
_NOT_RUN = ("node_modules", "test", "tests")

# By the end of a function's name: the sign, and the place and name of its argument.
_ARGUMENTS = {
    r"states\.(get|is_state)": (Sign.READS, 0, "entity_id"),
    r"(async_)?track_state_(change|report)(_event)?": (Sign.READS, 1, "entity_ids"),
    r"bus\.(async_)?listen(_once)?": (Sign.LISTENS, 0, "event_type"),
    r"bus\.(async_)?fire": (Sign.FIRES, 0, "event_type"),
    r"mqtt\.(async_)?subscribe": (Sign.SUBSCRIBES, 1, "topic"),
    r"mqtt\.(async_)?publish": (Sign.PUBLISHES, 1, "topic"),
}
_CALLING = r"services\.(async_)?call"
_REGISTERING = r"services\.(async_)?register"
_LISTING = r"states\.(async_)?(all|entity_ids)"

# What is told by the mere mention of a name.
_MENTIONS: dict[str, tuple[Sign, str]] = {
    "LLMTools": (Sign.USES, Use.TOOLS),
    "async_register_scanner": (Sign.USES, Use.BLUETOOTH_PROXY),
    "async_scan_tag": (Sign.FIRES, "tag_scanned"),
    "async_get_stream_source": (Sign.USES, Use.CAMERAS),
    "async_get_preferred_dataset": (Sign.USES, Use.THREAD),
    "async_get_unit": (Sign.USES, Use.MODBUS),
    **dict.fromkeys(("BackupAgent", "LocalBackupAgent"), (Sign.USES, Use.BACKUPS)),
    **dict.fromkeys(
        ("async_accept_pipeline_from_satellite", "async_pipeline_from_audio_stream"),
        (Sign.USES, Use.ASSIST),
    ),
    **dict.fromkeys(
        ("async_create_stream", "async_get_media_source_audio"), (Sign.USES, Use.SPEECH)
    ),
    **dict.fromkeys(
        ("async_call", "async_call_from_config", "call_from_config", "Script"),
        (Sign.CALLS, ANY),
    ),
    **dict.fromkeys(
        ("async_entries_for_config_entry", "async_entries_for_device"),
        (Sign.USES, Use.DEVICES),
    ),
    **dict.fromkeys(
        ("add_extra_js_url", "async_register_built_in_panel", "async_register_panel"),
        (Sign.USES, Use.FRONTEND),
    ),
    **dict.fromkeys(
        (
            *("get_full_significant_states_with_session", "get_last_state_changes"),
            *("get_significant_states", "state_changes_during_period"),
        ),
        (Sign.USES, Use.HISTORY),
    ),
}
# Integrations have functions of this name too.
_GET_HUB = "homeassistant.components.modbus.get_hub"
_ACTION_TABLE = r"services\._services"
_HANDLERS = ("services._services", ".job.target")
_COLLECTIONS = (ast.List, ast.Set, ast.Tuple)
_UNPACKING = ("copytree", "extractall", "unpack_archive")
_ANOTHERS_FOLDER = f"custom_components/{HOLE}"
_COMPONENT = re.compile(r"homeassistant\.components\.(\w+)")
_PRIVATE = re.compile(r"(?:^|[._])(hass(?:\.\w+)?\._[a-z]\w*)$")


def scan(folder: Path) -> Findings:
    """Return what the integration in a folder does, as far as its source shows."""
    package = f"custom_components.{folder.name}"
    spec = find_spec("homeassistant")
    assert spec
    assert spec.origin
    core = Path(spec.origin).parent
    constants = Constants({package: folder, "homeassistant": core})
    reader = _Reader(folder, core / "components", constants)
    for path in islice(_modules(folder), _MAX_FILES):
        if tree := parse(path):
            with suppress(RecursionError):
                reader.read(
                    tree, ".".join((package, *path.relative_to(folder).parent.parts))
                )
    return {**reader.findings(), Sign.PLATFORMS: platforms_in(folder)}


def _modules(folder: Path) -> Iterator[Path]:
    for parent, folders, files in folder.walk():
        left_out = (*_NOT_RUN, *(_ATTENDED if parent == folder else ()))
        folders[:] = sorted(each for each in folders if each not in left_out)
        for path in (parent / each for each in sorted(files)):
            if path.suffix == ".py" and path.stem not in left_out:
                yield path


def _ends_in(name: str, pattern: str) -> bool:
    return re.search(rf"(^|[._]){pattern}$", name) is not None


def _argument(call: ast.Call, place: int, name: str) -> ast.expr | None:
    named = (each.value for each in call.keywords if each.arg == name)
    return call.args[place] if place < len(call.args) else next(named, None)


def _is_built_in(components: Path, command: str) -> bool:
    """Return whether a command is spelled out where Home Assistant would have it."""
    owners = filter(str.isidentifier, (command.partition("/")[0], "websocket_api"))
    paths = (path for each in owners for path in (components / each).glob("*.py"))
    return any(f'"{command}"'.encode() in each.read_bytes() for each in paths)


class _Reader(ast.NodeVisitor):
    def __init__(self, folder: Path, components: Path, constants: Constants) -> None:
        self._domain = folder.name
        self._components = components
        self._modules = {each.stem for each in folder.iterdir()}
        self._constants = constants
        self._found: dict[Sign, set[str]] = {sign: set() for sign in Sign}
        self._own_keys: set[str] = set()
        self._unpacks = self._names_anothers_folder = False

    def read(self, tree: ast.Module, package: str) -> None:
        self._package, self._names = package, Namespace.of(tree, package)
        self._takes_handler = self._registers_any = False
        self.visit(tree)
        # Either alone is an ordinary way to deal with its own actions.
        if self._takes_handler and self._registers_any:
            self._add(Sign.ACTIONS, ANY)

    def findings(self) -> Findings:
        if self._unpacks and self._names_anothers_folder:
            self._add(Sign.USES, Use.INSTALLING)
        if not self._modules.isdisjoint(ENTITY_DOMAINS):
            self._add(Sign.USES, Use.ENTITIES)
        if "assist_satellite" in self._modules:
            self._add(Sign.USES, Use.ASSIST)
        self._found[Sign.REACHES] -= self._own_keys
        return checked({sign: sorted(each) for sign, each in self._found.items()})

    def _add(self, sign: Sign, *values: str) -> None:
        self._found[sign].update(each for each in values if HOLE not in each)

    def _text(self, node: ast.expr | None) -> str:
        return self._constants.text(node, self._names)

    def _texts(self, node: ast.expr | None) -> list[str]:
        """Return the text of an expression, or of each item if it is a collection."""
        if node is None:
            return [HOLE]
        value, names = self._constants.value(node, self._names)
        items = value.elts if isinstance(value, _COLLECTIONS) else [value]
        return [self._constants.text(each, names) for each in items]

    def _visit_function(self, node: ast.AST) -> None:
        outer = self._names
        self._names = Namespace.of(node, self._package, outer)
        self.generic_visit(node)
        self._names = outer

    visit_AsyncFunctionDef = visit_FunctionDef = visit_Lambda = _visit_function

    def visit_If(self, node: ast.If) -> None:
        if not dotted(node.test).endswith("TYPE_CHECKING"):
            self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> None:
        name = dotted(node.func)
        for pattern, (sign, place, keyword) in _ARGUMENTS.items():
            if _ends_in(name, pattern):
                self._add(sign, *self._texts(_argument(node, place, keyword)))
        if _ends_in(name, _CALLING):
            self._on_action(node)
            # Its own name would count as a call of anything.
            for each in (*node.args, *node.keywords):
                self.visit(each)
            return
        if _ends_in(name, _LISTING):
            self._on_listing(_argument(node, 0, "domain_filter"))
        elif _ends_in(name, _REGISTERING):
            self._on_registered(node, 0)
        elif _ends_in(name, "async_register_admin_service"):
            self._on_registered(node, 1)
        elif _ends_in(name, "async_register_command") and node.args[2:]:
            self._on_command(node.args[1])
        elif _ends_in(name, "async_create_system_user"):
            self._on_account(node)
        elif _ends_in(name, "websocket_command"):
            self._on_schema(node)
        elif _ends_in(name, r"hass\.data\.(get|pop|setdefault)") and node.args:
            self._on_key(node.args[0], is_written=name.endswith("setdefault"))
        elif _ends_in(name, "(join|joinpath|path|Path)"):
            self._on_path("/".join(map(self._text, node.args)))
        elif name == "setattr" and node.args[1:]:
            attribute = self._text(node.args[1]).replace(HOLE, ANY)
            self._on_replaced(node.args[0], attribute)
        self.generic_visit(node)

    def _on_action(self, call: ast.Call) -> None:
        domain = self._text(_argument(call, 0, "domain"))
        name = self._text(_argument(call, 1, "service"))
        if domain == self._domain:
            return
        targets = [*self._targets(call)]
        self._add(Sign.TARGETS, *(each for each in targets if "." in each))
        if HOLE in domain:
            self._add(Sign.CALLS, ANY)
            return
        self._add(Sign.CALLS, f"{domain}.{ANY if HOLE in name else name}")
        # With a platform of that domain, it most likely means its own entities.
        is_open = not targets or any(HOLE in each for each in targets)
        if "all" in targets or (is_open and domain not in self._modules):
            self._add(Sign.TARGETS, f"{domain}.{ANY}")

    def _targets(self, call: ast.Call) -> Iterator[str]:
        for given in (_argument(call, 2, "service_data"), _argument(call, 5, "target")):
            data = given and self._constants.value(given, self._names)[0]
            if isinstance(data, ast.Dict):
                for key, value in zip(data.keys, data.values, strict=True):
                    if self._text(key) == "entity_id":
                        yield from self._texts(value)

    def _on_registered(self, call: ast.Call, place: int) -> None:
        domain = self._text(_argument(call, place, "domain"))
        name = self._text(_argument(call, place + 1, "service"))
        self._registers_any |= domain == HOLE
        # A notifier of its own is an action of the domain `notify`.
        is_other = domain.isidentifier() and domain not in (self._domain, "notify")
        if is_other and (self._components / domain).is_dir():
            self._add(Sign.ACTIONS, f"{domain}.{ANY if HOLE in name else name}")

    def _on_account(self, call: ast.Call) -> None:
        groups = next((e.value for e in call.keywords if e.arg == "group_ids"), None)
        # No grant would let it have an administrator.
        if "system-admin" not in self._texts(groups):
            self._add(Sign.ACCOUNTS, self._text(_argument(call, 0, "name")))

    def _on_schema(self, call: ast.Call) -> None:
        for node in ast.walk(call):
            match node:
                case ast.Dict(keys=keys, values=values):
                    for key, value in zip(keys, values, strict=True):
                        # The key may be in a marker, such as `Required`.
                        words = key.args[:1] if isinstance(key, ast.Call) else [key]
                        if "type" in map(self._text, words):
                            self._on_command(value)

    def _on_command(self, node: ast.expr) -> None:
        command = self._text(node)
        is_own = command.startswith(self._domain)
        if (
            command.isprintable()
            and not is_own
            and _is_built_in(self._components, command)
        ):
            self._add(Sign.COMMANDS, command)

    def _on_listing(self, domains: ast.expr | None) -> None:
        if domains is None:
            self._add(Sign.READS, ANY)
        else:
            self._add(Sign.READS, *(f"{each}.{ANY}" for each in self._texts(domains)))

    def _on_key(self, node: ast.expr, *, is_written: bool) -> None:
        key = self._text(node)
        value = f"hass.data[{key}]"
        if is_written or key.lower().startswith(self._domain):
            self._own_keys.add(value)
        self._add(Sign.REACHES, value)

    def _on_path(self, path: str) -> None:
        self._names_anothers_folder |= _ANOTHERS_FOLDER in path

    def _on_replaced(self, owner: ast.expr, attribute: str) -> None:
        if (origin := self._names.origin(owner)).startswith("homeassistant."):
            self._add(Sign.PATCHES, f"{origin.rpartition('.')[2]}.{attribute}")

    def _on_mention(self, name: str) -> None:
        self._unpacks |= name in _UNPACKING
        if name in _MENTIONS:
            self._add(*_MENTIONS[name])

    def visit_Subscript(self, node: ast.Subscript) -> None:
        if _ends_in(dotted(node.value), r"hass\.data"):
            self._on_key(node.slice, is_written=isinstance(node.ctx, ast.Store))
        match node:
            case ast.Subscript(ast.Subscript(actions, domain), ctx=ast.Store()):
                is_other = self._text(domain) != self._domain
                if is_other and _ends_in(dotted(actions), _ACTION_TABLE):
                    self._add(Sign.ACTIONS, ANY)
        self.generic_visit(node)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        self._on_mention(node.attr)
        if node.attr == "get_hub" and self._names.origin(node) == _GET_HUB:
            self._add(Sign.USES, Use.MODBUS_HUB)
        if isinstance(node.ctx, ast.Store):
            self._on_replaced(node.value, node.attr)
        if node.attr == "dashboards" and "lovelace" in ast.unparse(node).lower():
            self._add(Sign.USES, Use.DASHBOARDS)
        self._takes_handler |= dotted(node).endswith(_HANDLERS)
        if private := _PRIVATE.search(dotted(node)):
            self._add(Sign.REACHES, private[1])
        self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> None:
        origin = self._names.origin(node)
        self._on_mention(origin.rpartition(".")[2])
        if origin == _GET_HUB:
            self._add(Sign.USES, Use.MODBUS_HUB)
        # A constant or a class works wherever it is imported. A function may not.
        if (component := _COMPONENT.match(origin)) and origin.islower():
            self._add(Sign.IMPORTS, component[1])

    def _visit_text(self, node: ast.JoinedStr | ast.BinOp) -> None:
        self._on_path(self._text(node))
        self.generic_visit(node)

    visit_BinOp = visit_JoinedStr = _visit_text
