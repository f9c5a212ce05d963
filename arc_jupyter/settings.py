"""A study's settings. Arguments win over `ARC_*` variables, which win over `study.toml`."""

import os
import re
import shlex
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from platformdirs import user_data_path
from pydantic import BeforeValidator, Field, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsConfigDict

from arc_jupyter.errors import BadInput

Effort = Literal["lite", "balanced", "max", "beast"]

Mode = Literal["full-auto", "gate-only", "copilot", "thorough", "step-by-step", "pre-experiment", "post-experiment"]
ReasoningEffort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]

_REDIRECTIONS = (">", ">>", "2>", "2>&1", "&>", "|")
PATH_SETTINGS = ("library", "data", "code", "results", "figures", "style_file")


@dataclass(frozen=True)
class Preset:
    papers: int
    queries: int
    ideas: int
    pilots: int
    nearest_works: int
    refinement_rounds: int
    notebook_turns: int
    seeds: int
    baselines: int
    ablations: int
    datasets: int
    metrics: int
    review_rounds: int
    fixes_per_round: int
    revision_rounds: int
    compile_repairs: int
    stress_tests: int
    assurance: Literal["draft", "submission"]


# lite, balanced, max, beast
_WORK_BY_EFFORT: dict[str, tuple[Any, ...]] = {
    "papers": (8, 15, 25, 50),
    "queries": (2, 5, 8, 15),
    "ideas": (5, 10, 14, 24),
    "pilots": (1, 3, 4, 6),
    "nearest_works": (3, 5, 8, 10),
    "refinement_rounds": (3, 5, 7, 10),
    "notebook_turns": (5, 8, 12, 16),
    "seeds": (3, 3, 5, 5),
    "baselines": (2, 3, 4, 5),
    "ablations": (2, 4, 6, 10),
    "datasets": (3, 5, 8, 12),
    "metrics": (3, 4, 6, 8),
    "review_rounds": (2, 4, 6, 8),
    "fixes_per_round": (2, 4, 6, 99),
    "revision_rounds": (1, 2, 3, 5),
    "compile_repairs": (2, 3, 4, 8),
    "stress_tests": (1, 1, 2, 3),
    "assurance": ("draft", "draft", "submission", "submission"),
}
PRESETS: dict[Effort, Preset] = {
    effort: Preset(**{name: values[column] for name, values in _WORK_BY_EFFORT.items()})
    for column, effort in enumerate(get_args(Effort))
}


def _listed(value: object) -> object:
    return [value] if isinstance(value, str | Path) else value


def _comma_separated(value: object) -> object:
    parts = value.split(",") if isinstance(value, str) else value
    if not isinstance(parts, list | tuple):
        parts = [parts]
    return [text for part in parts if (text := str(part).strip())]


Paths = Annotated[list[Path], NoDecode, BeforeValidator(_listed)]
Names = Annotated[list[str], NoDecode, BeforeValidator(_comma_separated)]


class Settings(BaseSettings):
    """Never holds a key: the SDKs read their own variables."""

    model_config = SettingsConfigDict(env_prefix="ARC_", extra="forbid", env_ignore_empty=True, frozen=True)

    mode: Mode = Field("gate-only", description="Where the study pauses for a decision")
    pause_after: Names = Field([], description="Stages to pause after, by name or number, in place of the mode's")
    smart_pause: bool = Field(False, description="Also pause where confidence is low")
    effort: Effort = Field("balanced", description="How much reading, experimenting and reviewing is done")
    assurance: Literal["draft", "submission"] | None = Field(None, description="Default: set by the effort")
    home: Path = Field(
        default_factory=lambda: user_data_path("arc-jupyter"), description="Lessons, wiki, skills and caches"
    )

    executor: str = Field("", description="The model that does the work, as PROVIDER:MODEL")
    reviewer: str = Field("", description="The model that reviews it. Default: the executor")
    max_tokens: int | None = Field(None, gt=0, description="Hard cap on the study's tokens")
    max_cost: float | None = Field(None, gt=0, description="Hard cap on the study's cost, in US dollars")
    live: bool = Field(False, description="Let a live model go on where a replay's recording no longer fits")
    concurrency: int = Field(8, ge=1, le=64, description="Model calls in flight at once")
    model_timeout: float = Field(600, gt=0, description="Seconds that a model may stay silent")
    reasoning_effort: ReasoningEffort | None = Field(None, description="How long models think. Default: their own")
    max_output_tokens: int | None = Field(
        None, ge=256, description="Tokens for one reply, thinking included. Default: 32,000, raised as needed"
    )
    review_scope: Literal["document", "artifacts", "repository"] = Field(
        "artifacts", description="What the reviewer reads"
    )
    review_difficulty: Literal["medium", "hard", "nightmare"] = Field("medium", description="How hard it pushes")
    share_code: bool = Field(False, description="Consent to send your source code to a remote reviewer")

    share_data: bool = Field(False, description="Consent to show models rows of your data")
    offline: bool = Field(False, description="Ask no literature service")
    library: Paths = Field([], description="BibTeX, RIS or CSL-JSON files, PDFs, or folders of them")

    sandbox: Literal["auto", "docker", "bubblewrap", "none"] = Field("auto", description="Where trials run")
    profile: str = Field("ml", description="The domain profile")
    image: str = Field("", description="A Docker image to run trials in, in place of the profile's")
    base_image: str = Field("", description="The image that the profile's recipe builds on")
    time_budget: float = Field(600, gt=0, description="Seconds for one pass over all trials")
    memory_mb: int = Field(4096, ge=64, description="Memory for each sandbox")
    disk_mb: int = Field(20_480, ge=1, description="Disk space that each sandbox may write to")
    max_processes: int = Field(4096, ge=32, description="Processes and threads in each sandbox")
    cores: int | None = Field(None, ge=1, description="Cores for one trial or kernel. Default: all but one")
    workers: int | None = Field(None, ge=1, description="Trials at once. Default: every core")
    scheduler: str = Field("", description="Address of a Dask scheduler to run trials on")
    seeds: int | None = Field(None, ge=1, description="Least number of seeds. Default: set by the effort")
    code_agent: str = Field("", description="claude, codex or a command, for complex experiments")
    data: Paths = Field([], description="Your data files or folders")
    code: Path | None = Field(None, description="Your code base, a file that defines trial(), or a script's command")
    code_arguments: str | None = Field(
        None, description="The arguments of the script in `code`; a command given as `code` sets them"
    )
    results: Path | None = Field(None, description="Your finished results; no experiment runs")
    figures: Paths = Field([], description="Your finished figures")
    columns: Names = Field([], description="Roles of columns in your results, as ROLE=COLUMN")
    minimize: Names = Field([], description="Metrics in your results where lower is better")
    maximize: Names = Field([], description="Metrics in your results where higher is better")
    primary_metric: str = Field("", description="The metric in your results that leads the report")

    authors: Names = Field([], description="Names for the title block")
    venue: str = Field("article", description="The paper template")
    citation_style: Literal["numeric", "author-year"] = Field("numeric", description="How citations are printed")
    anonymous: bool = Field(False, description="Leave the authors out")
    page_limit: int | None = Field(None, ge=1, description="Most pages before the references")
    style_file: Path | None = Field(None, description="A LaTeX style file for paper.tex")
    style_options: Names = Field([], description="Options of that style, or of the venue's class")

    save_notebook: bool = Field(True, description="Write study.ipynb, with every stage's view, at the end")

    memory: bool = Field(True, description="Read and write lessons and the wiki")
    lesson_half_life: float = Field(30, gt=0, description="Days after which a lesson weighs half")

    @classmethod
    def settings_customise_sources(cls, *_: Any, **sources: Any) -> tuple[Any, ...]:
        """`load_settings` reads the variables, since it decides which of them count."""
        return (sources["init_settings"],)

    @property
    def preset(self) -> Preset:
        return PRESETS[self.effort]

    @property
    def for_submission(self) -> bool:
        return (self.assurance or self.preset.assurance) == "submission"


def load_settings(stored: Mapping[str, Any] | None = None, fixed: Collection[str] = (), /, **given: Any) -> Settings:
    """Merge the three sources, naming the first setting that cannot be used. No variable changes those in `fixed`."""
    for name in {*given, *(stored or {})} - Settings.model_fields.keys():
        close = get_close_matches(name, Settings.model_fields, n=1)
        raise BadInput(
            f"There is no setting named {name!r}.",
            f"Did you mean {close[0]!r}?" if close else f"Settings: {', '.join(Settings.model_fields)}.",
        )
    variables = {name: value for name, value in EnvSettingsSource(Settings)().items() if name not in fixed}
    try:
        return Settings(**{**(stored or {}), **command_apart(variables), **command_apart(given)})
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        raise BadInput(
            f"The setting {name} cannot be {problem['input']!r}. {problem['msg']}.",
            f"Change the argument, ARC_{name.upper()} or study.toml.",
        ) from None


def command_apart(values: Mapping[str, Any]) -> dict[str, Any]:
    """A command such as "python train.py --seed 3" becomes the script and its arguments."""
    code = str(values.get("code") or "").replace("\\\n", " ")
    code = re.sub(r"^\s*python[\d.]* +(?:-u +)?-m +([\w.]+)", lambda m: f"python {m[1].replace('.', '/')}.py", code)
    found = re.fullmatch(r"""(?s)\s*(python[\d.]* +(?:-u +)?)?(?:(["'])(.+?\.py)\2|(.+?\.py))(\s.*)?""", code)
    if not found or not (found[1] or found[5]) or os.path.exists(os.path.expanduser(code)):  # noqa: PTH110, PTH111
        return dict(values)
    if secret := re.search(r"(?i)\S*(api[-_]?key|password|secret|(hf|auth|access)[-_]token)", found[5] or ""):
        raise BadInput(
            f"The command has {secret[0]}, and a study keeps no secrets.", "Leave it out: trials have no network."
        )
    try:
        words = takewhile(lambda word: word not in _REDIRECTIONS, shlex.split(found[5] or ""))
        return {**values, "code": found[3] or found[4], "code_arguments": shlex.join(words)}
    except ValueError as error:
        raise BadInput(f"The command in the setting code cannot be read: {error}.", "Check its quotes.") from None


def to_stored(settings: Settings, names: Iterable[str]) -> dict[str, Any]:
    """These settings as `study.toml` keeps them. Paths are made absolute, to hold in any working directory."""

    def plain(value: object) -> object:
        if isinstance(value, list):
            return [plain(item) for item in value]
        return str(value.expanduser().absolute()) if isinstance(value, Path) else value

    kept = {*names}
    kept |= {"code_arguments"} if "code" in kept else set()
    return {name: plain(value) for name in sorted(kept) if (value := getattr(settings, name)) is not None}


def with_paths(stored: Mapping[str, Any], change: Callable[[str, Path], Path]) -> dict[str, Any]:
    """The same stored settings, with `change(setting, path)` applied to every path in them."""
    changed = dict(stored)
    for name in stored.keys() & PATH_SETTINGS:
        value = stored[name]
        paths = [change(name, Path(str(path))).as_posix() for path in (value if isinstance(value, list) else [value])]
        changed[name] = paths if isinstance(value, list) else paths[0]
    return changed
