"""Works out the texts that expressions stand for, by following names and imports."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
import warnings

HOLE = "\0"
"""In a text, a part that is not known until the code runs."""

# Ten times the largest module of Home Assistant's. A tree takes 50 times as much.
_MAX_FILE_BYTES = 2 * 2**20
# For one expression. Names that each repeat the last would else grow without end.
_MAX_STEPS = 100
# These are texts with a type.
_WRAPPERS = ("EventType", "HassEntryKey", "HassKey", "str")


def parse(path: Path) -> ast.Module | None:
    """Return a file's tree, unless it has none or is too large."""
    with (
        suppress(MemoryError, OSError, RecursionError, SyntaxError, ValueError),
        warnings.catch_warnings(action="ignore"),
    ):
        if path.is_file() and path.stat().st_size <= _MAX_FILE_BYTES:
            return ast.parse(path.read_bytes())
    return None


@dataclass(slots=True)
class Namespace:
    """The names of a module, or of a function in it."""

    outer: Namespace | None = None
    values: dict[str, ast.expr | None] = field(default_factory=dict)
    """A class's are under `Class.NAME`. One that is bound twice has no value."""
    imports: dict[str, str] = field(default_factory=dict)
    """The full name of what each stands for."""
    stars: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls, node: ast.AST, package: str, outer: Namespace | None = None
    ) -> Namespace:
        """Return what a module or a function binds. Imports start from `package`."""
        names = cls(outer)
        names._bind_all(node, package, "")
        return names

    def _bind_all(self, node: ast.AST, package: str, prefix: str) -> None:
        for each in ast.iter_child_nodes(node):
            match each:
                case (
                    ast.Assign(targets=[ast.Name(id=name)], value=value)
                    | ast.AnnAssign(target=ast.Name(id=name), value=value)
                ):
                    self._bind(prefix + name, value)
                case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                    self._bind(prefix + name, None)
                case ast.Import() | ast.ImportFrom():
                    self._import(each, package)
                case ast.ClassDef(name=name):
                    self._bind_all(each, package, f"{prefix}{name}.")
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                    pass
                case _:
                    self._bind_all(each, package, prefix)

    def _bind(self, name: str, value: ast.expr | None) -> None:
        self.values[name] = None if name in self.values else value

    def _import(self, node: ast.Import | ast.ImportFrom, package: str) -> None:
        if isinstance(node, ast.Import):
            for each in node.names:
                top = each.name.partition(".")[0]
                self.imports[each.asname or top] = each.name if each.asname else top
            return
        base = package.rsplit(".", node.level - 1)[0] if node.level else ""
        module = ".".join(filter(None, (base, node.module)))
        for each in node.names:
            if each.name == "*":
                self.stars.append(module)
            else:
                self.imports[each.asname or each.name] = f"{module}.{each.name}"

    def holder(self, name: str) -> Namespace:
        """Return the nearest namespace that binds a name, or else the module's."""
        is_here = name in self.values or name in self.imports
        return self if is_here or self.outer is None else self.outer.holder(name)

    def origin(self, node: ast.expr) -> str:
        """Return the full name of an expression that begins with an import, or none."""
        first, dot, rest = dotted(node).partition(".")
        imported = self.holder(first).imports.get(first)
        return f"{imported}{dot}{rest}" if imported else ""


def dotted(node: ast.expr) -> str:
    """Return a chain of names as it is written. It starts with a dot after a call."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id if isinstance(node, ast.Name) else "", *reversed(parts)])


class Constants:
    """Reads the modules of some packages, as far as their names are asked for."""

    def __init__(self, packages: dict[str, Path]) -> None:
        """Take the folder of each package by its name."""
        self._packages = packages
        self._modules: dict[str, Namespace | None] = {}
        self._steps = 0

    def text(self, node: ast.expr | None, names: Namespace) -> str:
        """Return the text of an expression, with a `HOLE` for what is not known."""
        self._steps = _MAX_STEPS
        return self._text(node, names)

    def _text(self, node: ast.expr | None, names: Namespace) -> str:
        self._steps -= 1
        match node if self._steps > 0 else None:
            case ast.Constant(value=str(text)):
                return text
            case ast.JoinedStr(values=parts):
                return "".join(self._text(each, names) for each in parts)
            case ast.FormattedValue(value=value) | ast.Attribute(value, "value"):
                return self._text(value, names)
            case ast.BinOp(left, ast.Add() | ast.Div() as operator, right):
                between = "/" if isinstance(operator, ast.Div) else ""
                return f"{self._text(left, names)}{between}{self._text(right, names)}"
            case ast.Call(func, [value]) if dotted(func) in _WRAPPERS:
                return self._text(value, names)
            case ast.Name() | ast.Attribute() as name:
                found = self._find(dotted(name), names)
                return self._text(*found) if found else HOLE
        return HOLE

    def value(self, node: ast.expr, names: Namespace) -> tuple[ast.expr, Namespace]:
        """Return what a name is bound to, or else the expression itself."""
        self._steps = _MAX_STEPS
        return self._find(dotted(node), names) or (node, names)

    def _find(self, name: str, names: Namespace) -> tuple[ast.expr, Namespace] | None:
        self._steps -= 1
        first, dot, rest = name.partition(".")
        if self._steps <= 0 or not first:
            return None
        names = names.holder(first)
        if value := names.values.get(name):
            return value, names
        if isinstance(alias := names.values.get(first), ast.Name):
            return self._find(f"{alias.id}{dot}{rest}", names)
        if first in names.values:
            return None
        if first in names.imports:
            full_names = [f"{names.imports[first]}{dot}{rest}"]
        else:
            full_names = [f"{each}.{name}" for each in names.stars]
        inside = (pair for each in full_names for pair in self._split(each))
        return next(filter(None, (self._find(*each) for each in inside)), None)

    def _split(self, full_name: str) -> Iterator[tuple[str, Namespace]]:
        """Yield the rest of a name, with the innermost module that it starts with."""
        module = full_name
        while module := module.rpartition(".")[0]:
            if names := self._module(module):
                yield full_name.removeprefix(f"{module}."), names
                return

    def _module(self, name: str) -> Namespace | None:
        if name not in self._modules:
            self._modules[name] = next(self._read(name), None)
        return self._modules[name]

    def _read(self, name: str) -> Iterator[Namespace]:
        for package, folder in self._packages.items():
            if f"{name}.".startswith(f"{package}."):
                path = folder.joinpath(*name.removeprefix(package).split("."))
                if tree := parse(path / "__init__.py"):
                    yield Namespace.of(tree, name)
                elif tree := parse(path.with_suffix(".py")):
                    yield Namespace.of(tree, name.rpartition(".")[0])
