"""Which files of a folder the user meant to give."""

from pathlib import Path

from arc_jupyter.errors import BadInput


def visible_files(path: Path) -> list[Path]:
    """The file itself, or a folder's files without the hidden ones and those that office programs leave."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise BadInput(f"{path} does not exist.", "Check the path.")
    return sorted(
        file
        for file in path.rglob("*")
        if file.is_file() and not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
    )
