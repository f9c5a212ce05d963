"""Finding and reading skills. A project's copy wins over the user's, which wins over the bundled one."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.files import read_text

BUNDLED = Path(__file__).parent / "bundled"
FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)(.*)\Z", re.DOTALL)
"""Its groups are the YAML, and the instructions below it."""


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    instructions: str
    front_matter: dict[str, Any]
    path: Path


def guide(name: str) -> str:
    """Reference text that several prompts share. It describes the code, so no user's copy replaces it."""
    return (BUNDLED.with_name("guides") / f"{name}.md").read_text("utf-8").strip()


def read_short_text(path: Path) -> str:
    """A skill, a workflow file, or a text given to either."""
    return read_text(path, 1, "Keep only what a model must read.")


def read_skill(path: Path) -> Skill:
    remedy = "A skill starts with YAML between two --- lines, giving its name and description."
    parts = FRONT_MATTER.match(read_short_text(path))
    if parts is None:
        raise BadInput(f"{path} has no front matter.", remedy)
    try:
        front = yaml.safe_load(parts[1])
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise BadInput(
            f"The front matter of {path} is not YAML: {error}", f"{remedy} Put a value that holds a colon in quotes."
        ) from None
    if not isinstance(front, dict) or not front.get("name") or not front.get("description"):
        raise BadInput(f"{path} lacks a name or a description.", remedy)
    return Skill(str(front["name"]), str(front["description"]), parts[2].strip(), front, path)


@dataclass(frozen=True)
class SkillLibrary:
    folders: tuple[Path, ...] = (BUNDLED,)
    """In order of precedence."""

    @classmethod
    def of(cls, project: Path, home: Path) -> "SkillLibrary":
        return cls((project / ".arc" / "skills", home / "skills", BUNDLED))

    def names(self) -> list[str]:
        return sorted({path.parent.name for folder in self.folders for path in folder.glob("*/SKILL.md")})

    def copies(self, name: str) -> list[Path]:
        """The files of this skill; the first is the one in use."""
        paths = [folder / name / "SKILL.md" for folder in self.folders if (folder / name).parent == folder]
        if found := [path for path in paths if path.is_file()]:
            return found
        close = get_close_matches(name, self.names(), n=1)
        hint = f"Did you mean {close[0]!r}? " if close else ""
        raise BadInput(f"There is no skill named {name!r}.", f"{hint}`arc skills` lists them.")

    def get(self, name: str) -> Skill:
        return read_skill(self.copies(name)[0])
