"""What a user's notebook needs besides its data: the local modules that it imports, and other packages."""

import ast
import re
import shlex
import sys
import tokenize
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.metadata import distribution, packages_distributions
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from arc_jupyter.errors import BadInput
from arc_jupyter.experiment.source import imported_modules
from arc_jupyter.privacy.code import source_paths

MAX_MODULE_BYTES = 20_000_000
_INSTALL = re.compile(r"^([ \t]*)[%!](?:\S+ -m |uv )?pip3? install\b(.*)$", re.MULTILINE)
_RUN = re.compile(r"^[ \t]*%run +(?:-\w+ +)*[\"']?(?:\./)?([\w/-]+\.py)", re.MULTILINE)
_OPTIONS_WITH_VALUES = ("-r", "-e", "-i", "-f", "-c", "--index-url", "--extra-index-url", "--find-links", "--target")


def without_installs(source: str) -> str:
    """The kernel has no network, and what these lines name was installed before it started."""
    return _INSTALL.sub(r"\1pass", source)


def as_python(source: str) -> str:
    """A cell with its magics as calls. The body of `%%time` and its like is Python itself."""
    from IPython.core.inputtransformer2 import TransformerManager

    return str(TransformerManager().transform_cell(re.sub(r"\A\s*%%(?:time|capture|prun)\b.*", "", source)))


def local_modules(cells: Sequence[str], folder: Path) -> dict[str, str]:
    """The source of what the cells import, directly or not, from the notebook's folder or from one put on sys.path.

    Each is keyed by its path below the folder that it was found in, so that it imports from the working folder.
    """
    trees = list(_trees(map(as_python, cells)))
    roots = [folder, *(folder / added for tree in trees for added in _added_to_path(tree))]
    modules: dict[str, str] = {}
    seen: set[str] = set()
    waiting = [name for tree in trees for name in imported_modules(tree)]
    found = [(folder, folder / path) for cell in cells for path in _RUN.findall(cell) if not path.startswith("/")]
    size = 0
    while waiting or found:
        for root, path in found:
            if path.is_file():
                source = modules[path.relative_to(root).as_posix()] = _read(path)
                waiting += [name for tree in _trees([source]) for name in imported_modules(tree)]
                size += len(source)
        if size > MAX_MODULE_BYTES:
            raise BadInput(
                f"The modules that the notebook imports from {folder} are over {MAX_MODULE_BYTES // 10**6} MB.",
                "Install them as a package.",
            )
        found = [file for name in set(waiting) - seen for file in _files_of(name, roots)]
        seen.update(waiting)
        waiting = []
    return dict(sorted(modules.items()))


def needed_packages(cells: Sequence[str], modules: dict[str, str], folder: Path) -> list[str]:
    """Installed packages that are imported, and what `%pip install` names. No package's name is ever guessed.

    If something imported is not installed, what `requirements.txt` lists and this machine lacks is added.
    """
    local = {path.partition("/")[0].removesuffix(".py") for path in modules}
    trees = _trees([*map(as_python, cells), *modules.values()])
    imported = (
        {name for tree in trees for name in imported_modules(tree)} - local - {"arc_jupyter", *sys.stdlib_module_names}
    )
    installed = _distributions()
    # A namespace such as `google` is shared by packages that have nothing to do with this notebook.
    needed = [installed[name][0] for name in imported if len(set(installed.get(name, ()))) == 1]
    needed += [word for cell in cells for _, line in _INSTALL.findall(cell) for word in _named_in(line)]
    listing = folder / "requirements.txt"
    if imported - installed.keys() and listing.is_file():
        have = {canonicalize_name(name) for names in installed.values() for name in names}
        lines = _valid(line.partition("#")[0] for line in _read(listing).splitlines())
        needed += [line for line in lines if canonicalize_name(Requirement(line).name) not in have]
    return sorted({line for line in needed if canonicalize_name(Requirement(line).name) != "arc-jupyter"})


_distributions = cache(packages_distributions)


def _named_in(arguments: str) -> Iterator[str]:
    try:
        words = ["", *shlex.split(arguments, comments=True)]
    except ValueError:
        return iter(())
    return _valid(word for before, word in pairwise(words) if before not in _OPTIONS_WITH_VALUES)


def _valid(lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        try:
            yield str(Requirement(line.strip()))
        except InvalidRequirement:
            continue


def _trees(sources: Iterable[str]) -> Iterator[ast.Module]:
    """A syntax error is left for the run, which names its cell."""
    for source in sources:
        try:
            yield ast.parse(source)
        except (SyntaxError, ValueError):
            continue


def _added_to_path(tree: ast.Module) -> Iterator[Path]:
    for node in ast.walk(tree):
        if (
            isinstance(node, ast.Call)
            and ast.unparse(node.func) in ("sys.path.append", "sys.path.insert")
            and node.args
        ):
            steps = re.findall(r"'([^']*)'|\.(parent)\b", ast.unparse(node.args[-1]))
            yield Path(*(".." if parent else text for text, parent in steps))


def _files_of(name: str, roots: Sequence[Path]) -> list[tuple[Path, Path]]:
    if name == "arc_jupyter":
        return []
    for root in [*roots, *_working_copy(name)]:
        if (root / f"{name}.py").is_file():
            return [(root, root / f"{name}.py")]
        # As in Python, a plain folder does not hide an installed package of its name.
        elsewhere = name in sys.stdlib_module_names or name in _distributions()
        if (root / name / "__init__.py").is_file() or ((root / name).is_dir() and not elsewhere):
            return [(root, path) for path in source_paths(root / name) if path.suffix == ".py"]
    return []


def _working_copy(name: str) -> list[Path]:
    """Where a package that was installed with `pip install -e` lies. No index has it, and no sandbox shows it."""
    records = (distribution(package).read_text("direct_url.json") or "" for package in _distributions().get(name, ()))
    unlisted = name not in _distributions() and name not in sys.stdlib_module_names and name != "__main__"
    if not (unlisted or any('"editable"' in record for record in records)):
        return []
    spec = find_spec(name)
    if not (spec and spec.origin and spec.origin.endswith(".py")) or "site-packages" in Path(spec.origin).parts:
        return []
    return [Path(spec.origin).parents[1 if spec.submodule_search_locations else 0]]


def _read(path: Path) -> str:
    try:
        with tokenize.open(path) as file:
            return file.read()
    except (OSError, SyntaxError, UnicodeError) as error:
        raise BadInput(f"{path} cannot be read: {error}.", "Save it as UTF-8 text.") from error
