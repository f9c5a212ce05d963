"""Domain profiles: TOML files that say what a field's experiments need."""

import tomllib
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from arc_jupyter.errors import BadInput
from arc_jupyter.resources import TEMPLATES
from arc_jupyter.sandbox.environment import requirement_problems
from arc_jupyter.schema.base import Record, Text
from arc_jupyter.settings import Settings


class Profile(Record):
    format: Literal[1] = 1
    name: Text
    guidance: str = ""
    """For the planner and the code writer."""
    packages: list[str] = []
    """Python distributions, as pip names them."""
    software: list[str] = []
    """Programs, and modules that pip does not know."""
    variables: dict[str, str] = {}
    """Set for trials. `{prefix}` stands for the folder of the sandbox's Python environment."""
    install_hint: str = ""
    baselines: list[str] = []
    metrics: list[str] = []
    recipe: Path = Path("python.Dockerfile")
    """A Dockerfile beside the profile or among the bundled ones. It is given BASE_IMAGE and PACKAGES."""
    agent_seconds: float = Field(600, gt=0)
    """What an external coding agent may take."""
    gate_after_code: bool = False
    """Runs are costly, so a person approves the code first."""


def _profile_files(settings: Settings) -> dict[str, Path]:
    """The user's profiles take the place of bundled ones of the same name."""
    folders = (TEMPLATES / "profiles", settings.home / "profiles")
    return {path.stem.lower(): path for folder in folders for path in sorted(folder.glob("*.toml"))}


def load_profile(settings: Settings) -> Profile:
    known = _profile_files(settings)
    path = known.get(settings.profile.lower(), Path(settings.profile).expanduser())
    if not path.is_file():
        raise BadInput(
            f"There is no profile named {settings.profile!r}.",
            f"Choose one of {', '.join(known)}, or add a TOML file to {settings.home / 'profiles'}.",
        )
    profile = _read(path)
    if problems := requirement_problems(profile.packages):
        raise BadInput(f"In {path}: {problems[0]}", "List programs under software.")
    for recipe in (path.parent / profile.recipe, TEMPLATES / "images" / profile.recipe):
        if recipe.is_file():
            return profile.model_copy(update={"recipe": recipe})
    raise BadInput(f"{path} names the recipe {profile.recipe}, which does not exist.", "Put it beside the profile.")


def _read(path: Path) -> Profile:
    remedy = f"A profile is a UTF-8 TOML file with the keys {', '.join(Profile.model_fields)}."
    try:
        return Profile.model_validate({"name": path.stem, **tomllib.loads(path.read_text(encoding="utf-8-sig"))})
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadInput(f"In {path}, {problem['loc'][0]} cannot be used: {problem['msg']}.", remedy) from None
    except (ValueError, OSError) as error:
        raise BadInput(f"{path} cannot be read: {error}.", remedy) from None
