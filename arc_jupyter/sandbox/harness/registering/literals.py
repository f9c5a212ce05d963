"""Whether the value given to `register` was plainly typed, judged from the source of the cells so far.

It never refuses a computed value: a variable counts as typed only while nothing else can have changed it, and the
numbers that were registered must be those that stand in the source. Disguises are left to the integrity audit.
"""

from __future__ import annotations

import ast
import linecache
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from types import FrameType
from typing import Any, NamedTuple

# Calls and methods that only repackage what they are given.
_WRAPPERS = {"dict", "list", "tuple", "DataFrame", "Series", "Index", "array", "asarray", "from_dict", "from_records"}
_CONVERSIONS = {"float", "int", "str", "round", "abs", "float64", "float32", "int64", "Decimal", "Fraction"}
_METHODS = {"set_index", "reset_index", "rename", "rename_axis", "astype", "copy", "round", "items", "transpose"}
_ATTRIBUTES = {"T", "loc", "iloc", "values"}
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Typed(NamedTuple):
    constants: frozenset[object] = frozenset()
    container: bool = False
    converted: bool = False
    """Arithmetic or a conversion was applied, so the value need not be one of the constants."""
    partly: bool = False
    """A dict or a pair of which only the constants were typed."""


def _joined(parts: Iterable[Typed | None], **flags: bool) -> Typed | None:
    listed = list(parts)
    whole = [part for part in listed if part and not part.partly]
    if len(whole) < len(listed):
        return None
    constants = frozenset[object]().union(*(part.constants for part in whole))
    container, converted = any(part.container for part in whole), any(part.converted for part in whole)
    return Typed(constants, flags.get("container", container), flags.get("converted", converted))


class Variables:
    """The variables that hold typed values, as statements run one after another."""

    def __init__(self) -> None:
        self.typed: dict[str, Typed] = {}
        self.shared: set[str] = set()
        """Names that some function declares global."""

    def copy(self) -> Variables:
        other = Variables()
        other.typed, other.shared = dict(self.typed), set(self.shared)
        return other

    def judge(self, node: ast.expr) -> Typed | None:
        if isinstance(node, ast.Constant):
            return Typed(frozenset([node.value]))
        if isinstance(node, ast.Name):
            return None if node.id in self.shared else self.typed.get(node.id)
        if isinstance(node, ast.UnaryOp):
            return self.judge(node.operand)
        if isinstance(node, ast.BinOp):
            both = _joined(map(self.judge, [node.left, node.right]), converted=True)
            return None if both is None or both.container else both
        if isinstance(node, (ast.Tuple, ast.List, ast.Dict)):
            return self._container(node.values if isinstance(node, ast.Dict) else node.elts)
        if isinstance(node, ast.Subscript):
            return _joined(map(self.judge, [node.value, node.slice]))
        if isinstance(node, ast.Attribute) and node.attr in _ATTRIBUTES:
            return self.judge(node.value)
        return self._call(node) if isinstance(node, ast.Call) else None

    def _container(self, items: Sequence[ast.expr]) -> Typed | None:
        judged = [self.judge(item) for item in items]
        if whole := _joined(judged, container=True):
            return whole
        constants = [constant for part in judged if part and not part.container for constant in part.constants]
        numbers = frozenset(number for number in constants if type(number) in (int, float) and number)
        return Typed(numbers, container=True, partly=True) if numbers else None

    def _call(self, node: ast.Call) -> Typed | None:
        called, keywords = _called(node), [keyword.value for keyword in node.keywords]
        if isinstance(node.func, ast.Attribute) and called in _METHODS and (owner := self.judge(node.func.value)):
            return owner
        if called == "dict" and not node.args:
            return self._container(keywords)
        if called in _WRAPPERS:
            data = node.args[:1] or [keyword.value for keyword in node.keywords if keyword.arg == "data"]
            return self.judge(data[0]) if data else None
        if called in _CONVERSIONS and node.args:
            given = _joined(map(self.judge, node.args))
            return given and given._replace(converted=given.converted or not given.container)
        return None

    def run(self, statement: ast.stmt) -> None:
        value = getattr(statement, "value", None)
        typed = self.judge(value) if value and isinstance(statement, (ast.Assign, ast.AnnAssign)) else None
        self.forget(statement)
        if typed:
            for target in getattr(statement, "targets", None) or [getattr(statement, "target")]:  # noqa: B009
                self.bind(target, typed)

    def bind(self, target: ast.expr, typed: Typed) -> None:
        if isinstance(target, ast.Name):
            self.typed[target.id] = typed
        elif isinstance(target, (ast.Tuple, ast.List)) and not typed.partly:
            for part in target.elts:
                self.bind(part, typed)

    def forget(self, statement: ast.stmt) -> None:
        """Whatever the statement may assign or change."""
        for node in ast.walk(statement):
            if isinstance(node, (ast.Global, ast.Nonlocal)):
                self.shared.update(node.names)
            for name in _changed_by(node):
                self.typed.pop(name, None)

    def run_up_to(self, call: ast.Call, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            if not _holds(statement, call):
                self.run(statement)
                continue
            looped = self.judge(statement.iter) if isinstance(statement, ast.For) else None
            # A loop may have come round already, and a function may be called at any later time.
            self.forget(statement)
            if isinstance(statement, _SCOPES):
                self.typed = {}
            if looped and isinstance(statement, ast.For) and not looped.partly:
                self.bind(statement.target, looped)
            for field in ("body", "orelse", "finalbody"):
                if any(_holds(inner, call) for inner in getattr(statement, field, [])):
                    self.run_up_to(call, getattr(statement, field))
            return


def _changed_by(node: ast.AST) -> Iterator[str]:
    changed: ast.expr | None = None
    if isinstance(node, (ast.Name, ast.Subscript, ast.Attribute)) and not isinstance(node.ctx, ast.Load):
        changed = node
    elif isinstance(node, ast.Call) and _called(node) in ("append", "extend", "update", "insert", "setdefault"):
        changed = node.func
    elif isinstance(node, ast.alias):
        yield node.asname or node.name
    elif isinstance(node, ast.Lambda):
        yield from (argument.arg for argument in node.args.args)
    while isinstance(changed, (ast.Subscript, ast.Attribute)):
        changed = changed.value
    if isinstance(changed, ast.Name):
        yield changed.id


def _called(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def _holds(statement: ast.stmt, call: ast.Call) -> bool:
    start, end = (statement.lineno, statement.col_offset), (statement.end_lineno or 0, statement.end_col_offset or 0)
    return start <= (call.lineno, call.col_offset) < end


@lru_cache(maxsize=16)
def _parsed(source: str) -> tuple[list[ast.stmt], list[ast.Call]]:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return [], []
    return tree.body, [node for node in ast.walk(tree) if isinstance(node, ast.Call)]


class _Session:
    """The cells that have finished, each read once."""

    def __init__(self) -> None:
        self.cells: list[str] | None = None
        self.read = 0
        self.variables = Variables()

    def before_this_cell(self, cells: list[str]) -> Variables:
        if cells is not self.cells or len(cells) <= self.read:
            self.cells, self.read, self.variables = cells, 0, Variables()
        for source in cells[self.read : -1]:
            for statement in _parsed(source)[0]:
                self.variables.run(statement)
        self.read = max(len(cells) - 1, 0)
        return self.variables.copy()


_SESSION = _Session()


def typed_part(caller: FrameType, function: object, name: str, columns: list[dict[str, Any]]) -> str | None:
    """What was typed, for a message. None if all was computed, or if the source cannot be had."""
    statements, calls = _parsed("".join(linecache.getlines(caller.f_code.co_filename, caller.f_globals)))
    here = [
        call
        for call in calls
        if call.lineno <= caller.f_lineno <= (call.end_lineno or 0)
        and (_called(call) == "register" or caller.f_globals.get(_called(call)) is function)
        and not (call.args and isinstance(call.args[0], ast.Constant) and str(call.args[0].value).lower() != name)
    ]
    if len(here) != 1:
        return None
    given = here[0].args[1:2] or [keyword.value for keyword in here[0].keywords if keyword.arg == "value"]
    variables = _SESSION.before_this_cell(caller.f_globals["_ih"]) if "_ih" in caller.f_globals else Variables()
    variables.run_up_to(here[0], statements)
    typed = variables.judge(given[0]) if given else None
    return _borne_out(typed, name, columns) if typed else None


def _borne_out(typed: Typed, name: str, columns: list[dict[str, Any]]) -> str | None:
    def is_constant(value: Any) -> bool:
        return value is None or (value if isinstance(value, str) else abs(value)) in typed.constants

    measures = [column for column in columns if not column["names_rows"]]
    if typed.partly:
        single = (column for column in measures if len(column["values"]) == 1 and column["values"] != [None])
        return next((f'"{column["label"]}" of "{name}"' for column in single if is_constant(column["values"][0])), None)
    if typed.converted or all(is_constant(value) for column in measures for value in column["values"]):
        return f'The value of "{name}"'
    return None
