"""The researcher's own code: a folder, a file, or a command such as `train.py --model knn --seed 3`.

A study works on a copy, so the originals never change.
"""

import ast
import os
import re
import shlex
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from arc_jupyter.errors import BadInput
from arc_jupyter.experiment.source import ENTRY, imported_modules, listing, module_name, outlines, parse, trees_of
from arc_jupyter.privacy.code import MAX_FILES, source_paths
from arc_jupyter.privacy.secrets import masked
from arc_jupyter.sandbox.backend import HARNESS
from arc_jupyter.schema.evidence import Project, SourceFile
from arc_jupyter.settings import Settings

MAX_BYTES = 50_000_000
PROMPT_CHARACTERS = 24_000
# Other JSON files are more likely data, or the results of earlier runs.
_CONFIGURATION = re.compile(r"(?i).*\.(ya?ml|toml|ini|cfg)|.*(conf|cfg|param|setting).*\.json")
HOW_TO_PLAN = """\
The researcher's script is the experiment, and runs as it is: `{command}`. A trial runs it once. A parameter or factor \
that has the name of one of the script's options (batch_size for --batch-size) sets that option, so give each \
condition and dataset the parameters that select it, and make a factor of any option that is varied. Options that the \
plan leaves out keep the values above. The seed is passed to the option for it. Metrics are read from the JSON or CSV \
files that the script writes: name them as it does, in snake_case, with no scorer. No dataset is `supervised`. Data \
that the script loads by itself has the origin "generated", with `resampling` if seeds split the same rows."""


def read_folder(folder: Path) -> Project:
    """Source and configuration files, without hidden files, links, environments and studies."""
    files: list[SourceFile] = []
    size = 0
    for path in source_paths(folder):
        size += path.stat().st_size
        if len(files) == MAX_FILES or size > MAX_BYTES:
            raise BadInput(
                f"{folder} holds over {MAX_FILES:,} source files or {MAX_BYTES // 10**6} MB of them.",
                "Name the sub-folder that the experiment needs, and give data files as `data`.",
            )
        files.append(SourceFile(path=path.relative_to(folder).as_posix(), text=_text(path)))
    return _project(files)


def _project(files: list[SourceFile]) -> Project:
    listed = next((file.text for file in files if file.path == "requirements.txt"), "")
    lines = (re.split(r"#|\\$| --hash", line)[0].strip() for line in listed.splitlines())
    # `pip freeze` gives a path for what conda installed, and no index has that.
    return Project(files=files, requirements=[line for line in lines if line[:1].isalnum() and "@ file:" not in line])


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise BadInput(f"{path} cannot be read: {error}.", "Make it readable, and save it as UTF-8.") from None


def users_code(settings: Settings) -> Project:
    """The researcher's code. A command comes with a `trial` that runs it."""
    if settings.code is None:
        return Project(files=[])
    path = settings.code.expanduser()
    return _command_project(path, settings.code_arguments or "") if _is_command(settings) else read_code(path)


def _is_command(settings: Settings) -> bool:
    """Arguments may be left over from other code, so a folder or a file that defines `trial` has none."""
    if settings.code is None or settings.code_arguments is None or not settings.code.expanduser().is_file():
        return False
    return not _defines_trial(_tree(settings.code.expanduser()))


def _tree(path: Path) -> ast.Module:
    if isinstance(tree := parse(SourceFile(path=path.name, text=_text(path))), str):
        raise BadInput(tree, "Correct the file, then try again.")
    return tree


def script_files(settings: Settings) -> dict[Path, str]:
    """Where `code` is a file or a command: that file, and the files and folders that it needs, with their places."""
    if settings.code is None or not (path := settings.code.expanduser()).is_file():
        return {}
    if not _is_command(settings):
        return _files_for(path)
    files = _files_for(path, settings.code_arguments)
    return files | _folders_for(files, settings.code_arguments or "")


def read_code(path: Path) -> Project:
    """The code as a project. It has an `experiment.py` exactly if the researcher wrote `trial` themselves."""
    if path.is_dir():
        project = read_folder(path)
    elif path.suffix == ".py" and path.is_file():
        project = _project([SourceFile(path=name, text=_text(file)) for file, name in _files_for(path).items()])
    else:
        raise BadInput(f"{path} is neither a folder nor a Python file.", "Correct the setting `code`.")
    trees = trees_of(project.files)
    if not trees:
        raise BadInput(f"{path} holds no valid Python file.", "Correct the setting `code`.")
    entries = [name for name, tree in trees.items() if _defines_trial(tree)]
    if path.is_file() and _defines_trial(trees[named := project.files[0].path]):
        return project if named == ENTRY else _with_entry(project, [named])
    return project if ENTRY in entries else _with_entry(project, entries)


def _defines_trial(tree: ast.Module) -> bool:
    return any(isinstance(node, ast.FunctionDef) and node.name == "trial" for node in tree.body)


def _with_entry(project: Project, entries: list[str]) -> Project:
    if len(entries) > 1:
        raise BadInput(f"Several files define trial(): {', '.join(entries)}.", f"Name the one to run {ENTRY}.")
    new_names = {ENTRY: f"own_{ENTRY}"} | {name: ENTRY for name in entries if len(project.files) == 1}
    files = [SourceFile(path=new_names.get(file.path, file.path), text=file.text) for file in project.files]
    if entries and len(files) > 1:
        forward = "from importlib import import_module\n\n"
        if folder := entries[0].rpartition("/")[0]:  # it imports the modules beside it by their bare names
            forward = f"import sys\n{forward}sys.path.append(f'{{sys.path[0]}}/' + {folder!r})\n"
        forward += f"trial = import_module({module_name(entries[0])!r}).trial\n"
        files.append(SourceFile(path=ENTRY, text=forward))
    return project.model_copy(update={"files": files})


def has_own_trial(project: Project) -> bool:
    return any(file.path == ENTRY for file in project.files)


def abridged(files: list[SourceFile]) -> str:
    """Python files for a prompt: whole if they are short, else as outlines. Configuration is only named."""
    python = [file for file in files if file.path.endswith(".py")]
    text = listing(python)
    if len(text) > PROMPT_CHARACTERS:
        text = f"Outlines only:\n{outlines(python)}"
    if others := [file.path for file in files if not file.path.endswith(".py")]:
        text += f"\n\nOther files: {', '.join(others)}"
    return text if len(text) <= 2 * PROMPT_CHARACTERS else f"{text[: 2 * PROMPT_CHARACTERS]}\n(The rest is left out.)"


def describe_code(settings: Settings) -> str:
    """For the planner."""
    project = users_code(settings)
    if settings.code and _is_command(settings):
        command = masked(f"{settings.code.name} {settings.code_arguments}".strip(), "command.sh")
        return f"{HOW_TO_PLAN.format(command=command)}\n\n{abridged([f for f in project.files if f.path != ENTRY])}"
    use = (
        "The researcher wrote trial() themselves, and it runs as it is. Plan exactly the conditions, datasets, "
        "parameters and metrics that it handles, under the names that it uses."
        if has_own_trial(project)
        else "The researcher's code base. The experiment imports it and does not reimplement it."
    )
    return f"{use}\n\n{abridged(project.files)}"


def _command_project(script: Path, arguments: str) -> Project:
    names = _files_for(script, arguments)
    folders = list(_folders_for(names, arguments).values())
    names |= {path: f"own_{ENTRY}" for path, name in names.items() if name == ENTRY}
    files = [SourceFile(path=name, text=_text(path)) for path, name in names.items()]
    template = (HARNESS / "script_trial.py").read_text(encoding="utf-8")
    filled = f"SCRIPT = {files[0].path!r}\nARGUMENTS: list[str] = {shlex.split(arguments)!r}\n"
    filled += f"FOLDERS: list[str] = {folders!r}\n"
    trial = template.replace('SCRIPT = ""\nARGUMENTS: list[str] = []\nFOLDERS: list[str] = []\n', filled)
    return _project([*files, SourceFile(path=ENTRY, text=trial)])


def _files_for(script: Path, arguments: str | None = None) -> dict[Path, str]:
    """The file, then the modules and configuration that it names in turn. A command adds those that it names."""
    script = Path(os.path.normpath(script.absolute()))
    words = [word.rpartition("=")[2] for word in shlex.split(arguments or "")]
    root = _root(script, words)
    words += [] if arguments is None else ["requirements.txt"]
    found = dict.fromkeys([script, *(file for word in words for file in _named(root / word, root, typed=True))])
    if _imports_relatively(_tree(script)):
        found |= dict.fromkeys(source_paths(root / script.relative_to(root).parts[0]))
    waiting, module, named = [path for path in found if path.suffix == ".py"], cache(_module), cache(_named)
    while waiting:
        importer = waiting.pop()
        tree = parse(SourceFile(path=importer.name, text=_text(importer)))
        if isinstance(tree, str):  # the run reports a syntax error, with its line
            continue
        for folder in dict.fromkeys([root, script.parent, importer.parent]):
            own = [file for name in imported_modules(tree) for file in module(folder / name)]
            own += [file for text in _texts(tree) for file in named(folder / text, root)]
            waiting += {path: None for path in own if path not in found and path.suffix == ".py"}
            found |= dict.fromkeys(own)
    return {path: path.relative_to(root).as_posix() for path in found}


def _folders_for(files: dict[Path, str], arguments: str) -> dict[Path, str]:
    """Those that the files or arguments name, since a script may write into one without making it."""
    script, place = next(iter(files.items()))
    root = script.parents[place.count("/")]
    words = set(re.findall(r"\w[\w.-]*", " ".join([arguments, *map(_text, files)])))
    found: list[Path] = []
    for parent, folders, _ in os.walk(root):
        folders[:] = sorted(words.intersection(folders))
        found += (Path(parent, name) for name in folders)
    return {path: path.relative_to(root).as_posix() for path in found}


def _imports_relatively(tree: ast.Module) -> bool:
    return any(isinstance(node, ast.ImportFrom) and node.level for node in ast.walk(tree))


def _root(script: Path, words: list[str]) -> Path:
    """Where the script is run from: its folder, or the one above it and its package if only that has what it names."""
    tree = _tree(script)
    wanted = [f"{name}{end}" for name in _imports(tree) for end in (".py", "/__init__.py")]
    wanted += [text for text in (*words, *_texts(tree)) if _CONFIGURATION.fullmatch(text) and text.find("/") > 0]
    here, above = script.parent, [script.parent.parent]
    while _is_file(above[-1] / "__init__.py") and above[-1] != above[-1].parent:
        above.append(above[-1].parent)
    for folder in above:
        if any(_is_file(folder / name) and not _is_file(here / name) for name in wanted if name[:3] != "../"):
            return folder
    if _imports_relatively(tree):
        return above[-1]
    is_part = here.name in ("src", "scripts") or _is_file(here / "__init__.py")
    named = {text.partition("/")[0] for text in (*words, *_texts(tree)) if text[:1].isalnum()}

    def has_named(folder: Path) -> bool:
        return any(path.name in named for path in folder.iterdir())

    if is_part and has_named(above[-1]) and not has_named(here):
        return above[-1]
    return above[0] if any(_named(here / text, above[0]) for text in _texts(tree) if text[:3] == "../") else here


def _imports(tree: ast.Module) -> Iterator[str]:
    """As paths without a suffix, since an imported name may be a module too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = getattr(node, "module", None) or ""
            names = filter(None, [package, *(f"{package}.{alias.name}".lstrip(".") for alias in node.names)])
            yield from (name.replace(".", "/") for name in names if name not in sys.stdlib_module_names)


def _texts(tree: ast.Module) -> list[str]:
    """Those that could be relative paths."""
    values = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return [text for text in values if isinstance(text, str) and re.fullmatch(r"[\w.][\w ./-]*", text)]


def _module(path: Path) -> list[Path]:
    """A plain folder with no Python in it, such as `wandb`, is no package."""
    if _is_file(file := path.with_name(f"{path.name}.py")):
        return [file]
    files = list(source_paths(path))
    return files if any(file.suffix == ".py" for file in files) else []


def _named(path: Path, root: Path, typed: bool = False) -> list[Path]:
    """A configuration file with the others in its folder, which it or another condition may need, or such a folder."""
    path = Path(os.path.normpath(path))
    if root not in path.parents or any(part[0] == "." for part in path.relative_to(root).parts):
        return []
    is_wanted = _CONFIGURATION.fullmatch(path.relative_to(root).as_posix()) or (
        typed and (path.suffix in (".py", ".json") or path.name == "requirements.txt")
    )
    files = [path] if is_wanted and _is_file(path) else []
    folder = path.parent if files else path
    if folder != root and re.search(r"(?i)conf|cfg", folder.relative_to(root).as_posix()):
        files += [file for file in source_paths(folder) if _CONFIGURATION.fullmatch(file.relative_to(root).as_posix())]
    return files


def _is_file(path: Path) -> bool:
    """Any text may be asked about, and pathlib raises for one that is too long."""
    return os.path.isfile(path) and not path.is_symlink()  # noqa: PTH113
