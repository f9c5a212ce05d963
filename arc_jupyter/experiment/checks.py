"""Static checks: code that cannot run, and code that would run but not measure.

Each rule fires only where the syntax leaves little doubt; the code review reads for the rest. They help a model to
correct itself, and are no security boundary: the sandbox is.
"""

import ast
import re
import symtable
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations

from arc_jupyter.experiment.source import (
    ENTRY,
    Function,
    calls_in,
    dotted,
    functions_in,
    last_name,
    module_name,
    parse,
    statements,
    trees_of,
)
from arc_jupyter.schema.evidence import Project, SourceFile
from arc_jupyter.schema.experiment import Failure, FailureClass
from arc_jupyter.schema.plan import Sweep

_FORBIDDEN_CALLS = {"eval", "exec", "os.system", "os.popen", "sys._getframe", "inspect.stack", "gc.get_objects"}
_NETWORK_MODULES = {"requests", "httpx", "aiohttp", "urllib3", "urllib.request", "http.client", "ftplib", "pip"}
_MEANT_TO_BE_EMPTY = re.compile(r"no_?op|nothing|ignore|silen|quiet|^_*(no_|$)")
_DRAWS = {"normal", "standard_normal", "randn", "rand", "random", "uniform", "gauss", "randint", "integers"}
_ARITHMETIC = {"float", "round", "abs", "min", "max", "clip"}
_READS = ("read", "load", "fetch", "open", "genfromtxt", "exists", "is_file", "isfile")
_GENERATORS = {
    *("make_classification", "make_regression", "make_blobs", "make_moons", "make_circles"),
    *("make_friedman1", "make_friedman2", "make_friedman3", "make_gaussian_quantiles", "make_hastie_10_2"),
}


def static_failures(project: Project, plan: Sweep, own: Sequence[SourceFile] = ()) -> list[Failure]:
    """The researcher's `own` files are taken on trust for as long as they are unchanged."""
    written = [file for file in project.files if file.path.endswith(".py") and file not in own]
    trees = trees_of(project.files)
    checked = {file.path: trees[file.path] for file in written if file.path in trees}
    invalid = [str(parse(file)) for file in written if file.path not in trees]
    if not invalid:
        invalid += _entry_problems(trees.get(ENTRY))
    for path, tree in checked.items():
        invalid += [*_import_problems(path, tree, trees), *_empty_bodies(path, tree, trees), *_forbidden(path, tree)]
        invalid += made_up_metrics(path, tree, plan)
    found: dict[FailureClass, list[str]] = {
        "invalid_code": invalid,
        "identical_conditions": list(duplicated_conditions(trees.values(), plan)) if checked else [],
        "synthetic_data": list(synthetic_data(checked, plan)),
    }
    return [
        Failure(kind=kind, signature=f"{kind}: {re.sub(r', line [0-9]+', '', problem)}", cause=problem)
        for kind, problems in found.items()
        for problem in problems
    ]


def _entry_problems(tree: ast.Module | None) -> Iterator[str]:
    if tree is None or not _provides(tree, "trial"):
        yield f"{ENTRY} does not define trial(condition, case, seed)."
        return
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and node.name == "trial" and not node.decorator_list:
            positional = len(node.args.posonlyargs) + len(node.args.args)
            if positional - len(node.args.defaults) > 3 or (positional < 3 and not node.args.vararg):
                yield f"{ENTRY}, line {node.lineno}: trial must take (condition, case, seed)."


def _provides(tree: ast.Module, name: str) -> bool:
    """True also where names are made at run time, so that nothing can be said."""
    for node in ast.walk(tree):
        if (isinstance(node, ast.alias) and node.name == "*") or (isinstance(node, ast.Global) and name in node.names):
            return True
    try:
        symbols = symtable.symtable(ast.unparse(tree), "module", "exec").get_symbols()
    except SyntaxError:  # a scoping error, which the smoke run reports with its line
        return True
    bound = {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}
    return name.startswith("__") or bool({name, "__getattr__"} & bound)


def _import_problems(path: str, tree: ast.Module, trees: Mapping[str, ast.Module]) -> Iterator[str]:
    modules = {module_name(other): other for other in trees}
    for node in ast.walk(tree):
        if not isinstance(node, ast.ImportFrom):
            continue
        if node.level and "/" not in path:
            yield f"{path}, line {node.lineno}: a relative import cannot work here; import the module by its name."
        elif not node.level and (other := modules.get(node.module or "")):
            for name in (alias.name for alias in node.names if alias.name != "*"):
                if f"{node.module}.{name}" not in modules and not _provides(trees[other], name):
                    yield f"{path}, line {node.lineno}: imports {name}, which {other} does not define."


def _empty_bodies(path: str, tree: ast.Module, trees: Mapping[str, ast.Module]) -> Iterator[str]:
    """Abstract methods, hooks that do nothing and named no-ops are ordinary code."""
    classes = [node for each in trees.values() for node in ast.walk(each) if isinstance(node, ast.ClassDef)]
    extended = {dotted(base).rpartition(".")[2] for node in classes for base in node.bases}
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and not _MEANT_TO_BE_EMPTY.search(node.name):
            if not node.decorator_list and all(map(_does_nothing, statements(node))):
                yield f"{path}, line {node.lineno}: {node.name} has no body."
        elif isinstance(node, ast.ClassDef) and node.name not in extended and not _is_interface(node):
            for method in functions_in(node):
                if any(map(_is_unimplemented, statements(method)[:1])):
                    yield f"{path}, line {method.lineno}: {node.name}.{method.name} is not implemented."


def _is_interface(node: ast.ClassDef) -> bool:
    return any(re.search(r"Protocol|ABC", ast.unparse(part)) for part in [*node.bases, *node.keywords])


def _is_unimplemented(node: ast.stmt) -> bool:
    return isinstance(node, ast.Raise) and "NotImplementedError" in ast.unparse(node)


def _does_nothing(node: ast.stmt) -> bool:
    literal = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return literal or isinstance(node, ast.Pass) or _is_unimplemented(node)


def _forbidden(path: str, tree: ast.Module) -> Iterator[str]:
    for call in calls_in(tree):
        if dotted(call.func) in _FORBIDDEN_CALLS:
            yield f"{path}, line {call.lineno}: {dotted(call.func)}() is not allowed."
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            parent = [node.module or ""] if isinstance(node, ast.ImportFrom) else []
            for name in _NETWORK_MODULES & {*parent, *(".".join([*parent, alias.name]) for alias in node.names)}:
                yield f"{path}, line {node.lineno}: {name} is not allowed, since trials have no network."


class _Definitions:
    """The names of a file that are given a value once and never changed."""

    def __init__(self, tree: ast.Module) -> None:
        changes: Counter[str] = Counter()
        values = {}
        for node in ast.walk(tree):
            match node:
                case ast.Assign(targets=[ast.Name(id=name)], value=value):
                    values[name] = value
                case (
                    ast.Name(id=name, ctx=ast.Store())
                    | ast.arg(arg=name)
                    | ast.Subscript(value=ast.Name(id=name), ctx=ast.Store())
                    | ast.Attribute(value=ast.Name(id=name), attr="append" | "extend" | "update" | "setdefault")
                ):
                    changes[name] += 1
        self.values = {name: value for name, value in values.items() if changes[name] == 1}

    def resolve(self, node: ast.expr) -> ast.expr:
        return self.values.get(node.id, node) if isinstance(node, ast.Name) else node

    def ingredients(self, node: ast.expr, depth: int = 12) -> set[str]:
        """What a value is made of: "fraction", "noise", "by condition", and "measured" for anything else."""
        parts: list[ast.expr]
        kinds = set()
        match self.resolve(node):
            case _ if depth == 0:
                return {"measured"}
            case ast.Constant(value=value):
                return {"fraction"} if isinstance(value, float) and not value.is_integer() else set()
            case ast.Name(id="seed"):
                return set()
            case ast.BinOp(left=left, right=right) | ast.IfExp(body=left, orelse=right):
                parts = [left, right]
            case ast.UnaryOp(operand=operand):
                parts = [operand]
            case ast.Dict(values=[_, *_] as parts):
                pass
            case (
                ast.Subscript(value=table, slice=key)
                | ast.Call(func=ast.Attribute(value=table, attr="get"), args=[key, *_])
            ):
                parts = [table]
                kinds = {"by condition"} if dotted(self.resolve(key)).startswith("condition") else set()
            case ast.Call(args=parts) as call if last_name(call) in _DRAWS | _ARITHMETIC:
                kinds = {"noise"} if last_name(call) in _DRAWS else set()
            case _:
                return {"measured"}
        return kinds.union(*(self.ingredients(part, depth - 1) for part in parts))

    def is_typed_in(self, node: ast.expr) -> bool:
        kinds = self.ingredients(node)
        return "measured" not in kinds and "fraction" in kinds

    def is_nudged(self, node: ast.expr) -> bool:
        """True for a measurement plus noise, or plus an offset that is looked up by condition."""
        match self.resolve(node):
            case ast.Call(func=ast.Name(id="float"), args=[inner]):
                return self.is_nudged(inner)
            case ast.BinOp(op=ast.Add() | ast.Sub(), left=left, right=right):
                return any(
                    self.is_typed_in(x) and self.ingredients(x) & {"noise", "by condition"} for x in (left, right)
                )
        return False


def _reported(tree: ast.Module, names: _Definitions) -> Iterator[tuple[object, ast.expr]]:
    """Metric and value, for rows anywhere and for the mapping that `trial` returns."""
    trials = [function for function in functions_in(tree) if function.name == "trial"]
    returns = [node for trial in trials for node in ast.walk(trial) if isinstance(node, ast.Return)]
    returned = [names.resolve(node.value) for node in returns if node.value]
    for node in ast.walk(tree):
        if isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            items = {key.value: value for key, value in pairs if isinstance(key, ast.Constant)}
            if isinstance(metric := items.get("metric"), ast.Constant) and "value" in items:
                yield metric.value, items["value"]
            elif node in returned:
                yield from items.items()


def made_up_metrics(path: str, tree: ast.Module, plan: Sweep) -> Iterator[str]:
    """Whole numbers pass, since counts, zeros and penalties are honestly constant."""
    judged = {metric.name for metric in plan.metrics if metric.direction != "none"}
    names = _Definitions(tree)
    for metric, value in _reported(tree, names):
        if metric in judged and names.is_typed_in(value):
            yield f"{path}, line {value.lineno}: {metric} is hard-coded, not measured."
        elif metric in judged and names.is_nudged(value):
            yield f"{path}, line {value.lineno}: noise or an offset is added to the measured {metric}."


def _treatments(tree: ast.Module) -> Iterator[tuple[object, str]]:
    """Each constant that selects a branch or a table entry, with the code that it selects."""
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    for node in ast.walk(tree):
        match node:
            case ast.If(test=ast.Compare(ops=[ast.Eq()], comparators=[ast.Constant(value=name)]), body=body):
                yield name, "".join(map(ast.dump, body))
            case ast.Dict(keys=keys, values=values):
                for key, value in zip(keys, values, strict=True):
                    if isinstance(key, ast.Constant) and isinstance(value, ast.Name) and value.id in functions:
                        function = functions[value.id]
                        yield key.value, "".join(map(ast.dump, [function.args, *statements(function)]))


def duplicated_conditions(trees: Iterable[ast.Module], plan: Sweep) -> Iterator[str]:
    """Conditions with equal parameters that get the same code wherever either is named."""
    treatments: dict[object, list[str]] = defaultdict(list)
    mentions: Counter[object] = Counter()
    for tree in trees:
        mentions.update(node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
        for name, code in _treatments(tree):
            treatments[name].append(code)
    fragments = {text for text in mentions if isinstance(text, str) and text not in treatments}
    for a, b in combinations(plan.conditions, 2):
        codes = treatments[a.name]
        told_apart = any(len(text) > 2 and (text in a.name) != (text in b.name) for text in fragments)
        same = codes == treatments[b.name] and mentions[a.name] == mentions[b.name] == len(codes) > 0
        tied = any({a.name, b.name} <= set(tie.conditions) for tie in plan.ties)
        crossed_alike = all((a.name in factor.only) == (b.name in factor.only) for factor in plan.factors)
        if same and a.parameters == b.parameters and crossed_alike and not told_apart and not tied:
            yield f"The conditions {a.name} and {b.name} run the same code with the same parameters."


def synthetic_data(trees: Mapping[str, ast.Module], plan: Sweep) -> Iterator[str]:
    real = ", ".join(dataset.name for dataset in plan.datasets if dataset.origin != "generated")
    if not real:
        return
    only_real = all(dataset.origin != "generated" for dataset in plan.datasets)
    functions = {function.name: function for tree in trees.values() for function in functions_in(tree)}
    for path, tree in trees.items():
        lines = [branch[0].lineno for branch in _fallbacks(tree) if _generates(branch, functions)]
        lines += [call.lineno for call in calls_in(tree) if only_real and last_name(call) in _GENERATORS]
        if lines:
            yield f"{path}, line {min(lines)}: generated data can take the place of the planned data ({real})."


def _reads_data(*nodes: ast.AST) -> bool:
    return any(last_name(call).startswith(_READS) for call in calls_in(*nodes))


def _fallbacks(tree: ast.Module) -> Iterator[list[ast.stmt]]:
    """The branches that run when data cannot be read."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Try) and _reads_data(*node.body):
            yield from (handler.body for handler in node.handlers)
        elif isinstance(node, ast.If) and _reads_data(node.test):
            yield node.body if isinstance(node.test, ast.UnaryOp) else node.orelse


def _generates(branch: list[ast.stmt], functions: Mapping[str, Function]) -> bool:
    helpers = [functions[name] for call in calls_in(*branch) if (name := dotted(call.func)) in functions]
    return any(last_name(call) in _DRAWS | _GENERATORS for call in calls_in(*branch, *helpers))
