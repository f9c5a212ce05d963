"""The experiment bridge, as a call."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from arc_jupyter.api.chaining import read_prose, title_of, with_defaults
from arc_jupyter.api.starting import start_workflow
from arc_jupyter.errors import BadInput
from arc_jupyter.journal.addresses import given_addresses, hand_over_addresses
from arc_jupyter.journal.history import History
from arc_jupyter.models.provider import Provider
from arc_jupyter.paper.reading.files import read_text
from arc_jupyter.pipeline.plan_checks import sweep_faults
from arc_jupyter.sandbox.split_checks import split_faults
from arc_jupyter.schema.plan import Plan
from arc_jupyter.schema.sweep import Sweep
from arc_jupyter.settings import load_settings
from arc_jupyter.study import Study
from arc_jupyter.workflows.handover import Handover, as_documents, hand_over

_PARSERS: dict[str, Callable[[str], object]] = {".json": json.loads, ".yaml": yaml.safe_load, ".yml": yaml.safe_load}


def run_experiment(
    plan: str | Path,
    directory: str | Path,
    *,
    topic: str | None = None,
    run: bool = True,
    model: Provider | None = None,
    **settings: Any,
) -> Study:
    """Implement, review and run a plan, with ablations of what worked. Writes `results.csv`, `code/` and `runs.csv`.

    `plan` is a JSON or YAML plan, a finished study's folder, or any other text file that describes the experiment.
    With `run=False` the study is only opened.
    """
    source = Path(plan).expanduser().absolute()
    earlier = History(source) if source.is_dir() else None
    inputs, documents, addresses = {}, {}, set()
    if earlier:
        documents, title = as_documents(_plan_of(earlier), source), earlier.manifest.topic
        addresses = given_addresses(earlier.root)
    elif source.suffix.lower() in _PARSERS:
        given = _read_plan(source)
        data = load_settings(data=settings.get("data") or []).data
        if data and (faults := list(split_faults(given, data))):
            raise BadInput(f"The plan in {source} cannot be run. {' '.join(faults[:5])}", "Correct the plan.")
        addresses = {dataset.location for dataset in given.datasets if dataset.origin == "download"}
        documents = as_documents(Handover(plan=Plan.of_sweep(given)), source)
        title = given.summary or f"A comparison of {', '.join(condition.label for condition in given.conditions)}"
    else:
        inputs = {"researchers_plan": read_prose(source)}
        title = title_of(inputs["researchers_plan"])
    if settings.get("results"):
        raise BadInput("With finished results there is no experiment to run.", "Give them to `arc write`.")
    settings = with_defaults(directory, settings, earlier)
    study = start_workflow(
        "experiment", directory, topic or title, inputs=inputs, documents=documents, model=model, **settings
    )
    hand_over_addresses(study.directory, addresses)
    if run:
        study.run()
    return study


def _plan_of(earlier: History) -> Handover:
    """The folder's `plan.json` comes first, since its owner may have edited it."""
    handover, file = hand_over(earlier), earlier.root / "plan.json"
    planned = handover.plan.sweep if handover.plan else None
    sweep = _read_plan(file) if file.exists() else planned
    if sweep is None:
        raise BadInput(f"The study in {earlier.root} has no plan of trials.", "Give the folder that `arc ideas` wrote.")
    return handover.model_copy(update={"plan": Plan.of_sweep(sweep), "evidence": None})


def _read_plan(path: Path) -> Sweep:
    remedy = "Correct it, or describe the experiment in a .md or .txt file and let the planner write the plan."
    try:
        plan = Sweep.model_validate(_PARSERS[path.suffix.lower()](read_text(path)))
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, e['loc'])) or 'the file'}: {e['msg']}" for e in error.errors()[:5])
        raise BadInput(f"{path} is not a plan. {problems}.", remedy) from None
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        raise BadInput(f"{path} cannot be parsed: {error}", remedy) from None
    if faults := sweep_faults(plan, None):
        raise BadInput(f"The plan in {path} cannot be run. {' '.join(faults[:5])}", remedy)
    return plan
