"""Tells from an integration's source what it is after when it goes through a list.

A sandbox lacks the very items that would show this as the code runs. But most loops
begin by passing over what they do not want:

    for row in registry.entities.values():
        if row.device_id != device_id:
            continue

Each such test is a `Clue`, of which a judge makes the permissions that would bring the
items. A loop that tests for the integration's own name needs none. Whatever is not
understood here counts as wanting everything. This only shapes a question to the user.
"""

import ast
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
import inspect
from itertools import islice
from types import CodeType, FrameType
from typing import Any, NamedTuple

from homeassistant.helpers.device_registry import DeviceInfo

type Wanted = frozenset[str] | None
"""The values of some permissions, or None for everything."""

NOTHING: Wanted = frozenset()

# These pass on every item that they are given.
_CARRIERS = frozenset(
    {"copy", "dict", "items", "keys", "list", "set", "sorted", "tuple", "values"}
)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_LEAVING = (ast.Continue, ast.Pass)


class Clue(NamedTuple):
    """One test that an item must pass."""

    field: str
    """The item's attribute, or nothing for the item itself or its key."""
    how: str
    """`is`, `has`, or the name of a function such as `startswith`."""
    values: tuple[object, ...] | None
    """What it is tested against, if that can be told."""


class _Loop(NamedTuple):
    names: frozenset[str]
    body: list[ast.stmt]


def wanted_by(
    frame: FrameType, domains: Collection[str], judge: Callable[[Clue], Wanted]
) -> Wanted:
    """Return what a frame wants of the list that it is now getting."""
    if not (loops := _loops_at(frame.f_code, frame.f_lasti)):
        return None
    return _either(
        _Reader(frame, domains, judge, each.names).block(each.body) for each in loops
    )


def _either(parts: Iterable[Wanted]) -> Wanted:
    found = set[str]()
    for each in parts:
        if each is None:
            return None
        found |= each
    return frozenset(found)


def _narrowest(parts: Iterable[Wanted]) -> Wanted:
    known = [each for each in parts if each is not None]
    return min(known, key=lambda e: (str(e).count("*"), len(e)), default=None)


@lru_cache(maxsize=256)
def _loops_at(code: CodeType, offset: int) -> list[_Loop]:
    """Return the loops over the value of an instruction, if it has no other use."""
    _, last_line, _, end = next(islice(code.co_positions(), offset // 2, None))
    try:
        lines, first = inspect.getsourcelines(code)
        # A method is indented, and so needs something to be inside of.
        head = "if 1:\n" if lines[0][0].isspace() else "\n"
        tree = ast.parse(head + "".join(lines))
    except OSError, SyntaxError:
        return []
    parents = {c: each for each in ast.walk(tree) for c in ast.iter_child_nodes(each)}
    for node in ast.walk(tree):
        # A call ends where its instruction does, and so does the iterable of a loop.
        if (
            isinstance(node, ast.Call | ast.Attribute | ast.Name)
            and (node.end_lineno or 0) + first - 2 == last_line
            and node.end_col_offset == end
            and (loops := _loops_over(node, tree, parents))
        ):
            return loops
    return []


def _loops_over(
    node: ast.AST, tree: ast.AST | None, parents: dict[ast.AST, ast.AST]
) -> list[_Loop]:
    """Follow a value to its loops, through at most one variable in `tree`."""
    match parent := parents[node]:
        case ast.For(iter=source) if source is node:
            return [_Loop(_names_in(parent.target), parent.body)]
        case ast.comprehension(iter=source) if source is node:
            whole = parents[parent]
            assert isinstance(whole, _COMPREHENSIONS)
            later = whole.generators[whole.generators.index(parent) :]
            tests = [test for each in later for test in each.ifs]
            if isinstance(whole, ast.GeneratorExp) and _called(parents[whole]) == "any":
                tests.append(whole.elt)
            test = ast.BoolOp(ast.And(), tests)
            names = _names_in(parent.target)
            # What it takes out of an item, such as each identifier, is the item's.
            for each in later[1:]:
                if names & _names_in(each.iter):
                    names |= _names_in(each.target)
            return [_Loop(names, [ast.If(test, [ast.Return()], [])])]
        case ast.Attribute(attr=name) if name in _CARRIERS:
            return _loops_over(parents[parent], tree, parents)
        case ast.Call() if _called(parent) in _CARRIERS:
            return _loops_over(parent, tree, parents)
        case ast.Assign(targets=[ast.Name(id=name)]) if tree:
            uses = [
                _loops_over(each, None, parents)
                for each in ast.walk(tree)
                if isinstance(each, ast.Name)
                and each.id == name
                and isinstance(each.ctx, ast.Load)
            ]
            return [loop for each in uses for loop in each] if all(uses) else []
    return []


def _called(node: ast.AST) -> str:
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return ""


def _names_in(node: ast.AST) -> frozenset[str]:
    return frozenset(each.id for each in ast.walk(node) if isinstance(each, ast.Name))


@dataclass
class _Reader:
    """Reads one loop, with the values that its frame has now."""

    frame: FrameType
    domains: Collection[str]
    judge: Callable[[Clue], Wanted]
    names: frozenset[str]
    """The variables that hold the item, or something of it."""

    def block(self, body: list[ast.stmt]) -> Wanted:
        """Return the items for which some statements have an effect."""
        if not body or isinstance(body[0], _LEAVING):
            return NOTHING
        first, *rest = body
        match first:
            case ast.If(test=test, body=then, orelse=otherwise):
                passing = _narrowest((self.test(test, True), self.block(then)))
                if isinstance(then[-1], ast.Continue):
                    failing = self.test(test, False), self.block(otherwise + rest)
                    return _either((passing, _narrowest(failing)))
                failing = self.test(test, False), self.block(otherwise)
                return _either((passing, _narrowest(failing), self.block(rest)))
            case ast.Assign(targets=[ast.Name() | ast.Tuple() as target]) if rest:
                if self.names & _names_in(first.value):
                    self.names |= _names_in(target)
                return self.block(rest)
            case ast.For() if self.names & _names_in(first.iter):
                self.names |= _names_in(first.target)
                return _either((self.block(first.body), self.block(rest)))
            case ast.Try():
                return self.block(first.body + rest)
        return None

    def test(self, node: ast.expr, outcome: bool) -> Wanted:
        """Return the items for which a test can have an outcome."""
        match node:
            case ast.UnaryOp(op=ast.Not()):
                return self.test(node.operand, not outcome)
            case ast.BoolOp():
                parts = [self.test(each, outcome) for each in node.values]
                is_all = isinstance(node.op, ast.And) == outcome
                return _narrowest(parts) if is_all else _either(parts)
            case ast.Compare(ops=[ast.NotEq() | ast.NotIn() | ast.IsNot()]):
                outcome = not outcome
        if not (outcome and self.names & _names_in(node)):
            return None
        if any(map(self._is_own, self._values_in(node))):
            return NOTHING
        return _narrowest(map(self.judge, self._clues(node)))

    def _clues(self, node: ast.expr) -> Iterator[Clue]:
        pairs: list[tuple[ast.expr, str, ast.expr]] = []
        match node:
            case ast.Compare(ops=[ast.Eq() | ast.NotEq()], comparators=[right]):
                pairs = [(node.left, "is", right), (right, "is", node.left)]
            case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[right]):
                pairs = [(node.left, "is", right), (right, "has", node.left)]
            case ast.Call(func=ast.Attribute(value=on, attr=how), args=[one]):
                pairs = [(on, how, one), (one, how, on)]
            case ast.Call(args=[one, two]):
                pairs = [(one, _called(node), two), (two, _called(node), one)]
        for item, how, other in pairs:
            if self.names & _names_in(other):
                continue
            match item:
                case ast.Name(id=name) if name in self.names:
                    yield Clue("", how, self._choices(other))
                case ast.Attribute(value=ast.Name(id=name)) if name in self.names:
                    yield Clue(item.attr, how, self._choices(other))

    def _choices(self, node: ast.expr) -> tuple[object, ...] | None:
        try:
            value = self._value(node)
        except LookupError:
            return None
        is_many = isinstance(value, list | tuple | set | frozenset | dict)
        return tuple(value) if is_many else (value,)

    def _values_in(self, node: ast.expr) -> Iterator[object]:
        for each in ast.walk(node):
            with suppress(LookupError):
                yield self._value(each)

    def _is_own(self, value: object) -> bool:
        """Return whether a value is a hosted domain, a name after it, or its class.

        So is a device of such a domain's: its `DeviceInfo`, or its identifiers.
        """
        match value:
            case type():
                return value.__module__.startswith(
                    tuple(f"custom_components.{each}" for each in self.domains)
                )
            # A `DeviceInfo` is a plain dictionary in older releases.
            case dict():
                return self._is_own(dict.get(value, "identifiers"))
            case _ if type(value) is DeviceInfo:
                return self._is_own(value.identifiers)
            case set() | frozenset() if value:
                return all(
                    isinstance(each, tuple) and any(map(self._is_own, each[:1]))
                    for each in value
                )
        return isinstance(value, str) and any(
            f"{part}_".startswith(f"{each}_")
            for each in self.domains
            for part in value.split(".")
        )

    def _value(self, node: ast.AST) -> Any:
        """Return a value that takes no call to get, or raise `LookupError`."""
        match node:
            case ast.Constant(value=value):
                return value
            case ast.Name(id=name) if name not in self.names:
                scope = self.frame.f_locals
                return scope[name] if name in scope else self.frame.f_globals[name]
            case ast.Attribute(value=owner, attr=name):
                # A property is the integration's code, and may raise anything.
                with suppress(Exception):
                    return getattr(self._value(owner), name)
            case ast.Tuple(elts=parts) | ast.List(elts=parts) | ast.Set(elts=parts):
                return tuple(map(self._value, parts))
            case ast.JoinedStr(values=parts):
                return "".join(str(self._value(each)) for each in parts)
            case ast.FormattedValue(value=inner):
                return self._value(inner)
        raise LookupError
