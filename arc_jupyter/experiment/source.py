"""Reading experiment code without running it."""

import ast
import copy
import re
import sys
import warnings
from collections.abc import Iterable, Iterator

from arc_jupyter.privacy.code import shown_text
from arc_jupyter.schema.evidence import Project, SourceFile

ENTRY = "experiment.py"
Function = ast.FunctionDef | ast.AsyncFunctionDef
_SAFE_PATH = re.compile(r"(\w[\w.-]{0,79}/){0,5}\w[\w.-]{0,79}", re.ASCII)


def is_safe_path(path: str) -> bool:
    """True if the path stays inside the project and names nothing hidden."""
    return _SAFE_PATH.fullmatch(path) is not None


def module_name(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def path_problem(path: str) -> str | None:
    if not is_safe_path(path):
        return f"The path {path!r} must be relative, with only letters, digits and underscores in its names."
    if path.endswith(".py") and module_name(path).partition(".")[0] in sys.stdlib_module_names:
        return f"{path} would hide the standard library's module of that name."
    return None


def parse(file: SourceFile) -> ast.Module | str:
    """The file's syntax tree, or why it has none."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(file.text, file.path)
    except SyntaxError as error:
        return f"{file.path}, line {error.lineno}: syntax error: {error.msg}."
    except (ValueError, RecursionError, MemoryError):
        return f"{file.path} holds null bytes or is nested too deeply."


def trees_of(files: Iterable[SourceFile]) -> dict[str, ast.Module]:
    """By path, for the Python files that parse."""
    parsed = {file.path: parse(file) for file in files if file.path.endswith(".py")}
    return {path: tree for path, tree in parsed.items() if isinstance(tree, ast.Module)}


def imported_modules(tree: ast.Module) -> Iterator[str]:
    """By the first part of their names."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def dotted(node: ast.AST) -> str:
    """`np.random.normal` for that expression. A part that is not a name is left empty."""
    if isinstance(node, ast.Attribute):
        return f"{dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def calls_in(*nodes: ast.AST) -> Iterator[ast.Call]:
    return (inner for node in nodes for inner in ast.walk(node) if isinstance(inner, ast.Call))


def last_name(call: ast.Call) -> str:
    return dotted(call.func).rpartition(".")[2]


def functions_in(tree: ast.AST) -> Iterator[Function]:
    return (node for node in ast.walk(tree) if isinstance(node, Function))


def statements(function: Function) -> list[ast.stmt]:
    """The body without its docstring."""
    return function.body[1:] if ast.get_docstring(function) is not None else function.body


def summary(file: SourceFile) -> str:
    """What another file needs to know: imports, constants, classes and signatures."""
    tree = parse(file) if file.path.endswith(".py") else ""
    return "\n".join(map(ast.unparse, _outline(tree.body))) if isinstance(tree, ast.Module) else tree


def _outline(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        if isinstance(node, Function | ast.ClassDef):
            outline = copy.copy(node)
            purpose = (ast.get_docstring(node) or "").partition("\n\n")[0]
            members = list(_outline(node.body)) if isinstance(node, ast.ClassDef) else []
            outline.body = [ast.Expr(ast.Constant(purpose or ...)), *members]
            yield outline
        elif isinstance(node, ast.Import | ast.ImportFrom):
            yield node
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            brief = copy.copy(node)
            if len(ast.unparse(node)) > 200:
                brief.value = ast.Constant(...)
            yield brief


def listing(files: Iterable[SourceFile]) -> str:
    """Files as one text for a prompt, which costs fewer tokens than JSON."""
    return "\n\n".join(f"### {file.path}\n{shown_text(file)}" for file in files)


def outlines(files: Iterable[SourceFile]) -> str:
    return listing(SourceFile(path=file.path, text=summary(file)) for file in files)


def with_files(project: Project, files: Iterable[SourceFile]) -> Project:
    """The project with these files added or replaced."""
    by_path = {file.path: file for file in [*project.files, *files]}
    return project.model_copy(update={"files": list(by_path.values())})
