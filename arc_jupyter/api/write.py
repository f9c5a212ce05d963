"""Paper writing, as a call."""

from pathlib import Path
from typing import Any

from arc_jupyter.api.chaining import read_prose, title_of, with_defaults
from arc_jupyter.api.starting import start_workflow
from arc_jupyter.assurance.reviewer import executors_of
from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.readers.results.importing import results_of
from arc_jupyter.journal.history import History
from arc_jupyter.models.provider import Provider
from arc_jupyter.settings import load_settings
from arc_jupyter.study import Study
from arc_jupyter.workflows.handover import Handover, as_documents, hand_over

_OF_A_FILE = ("figures", "columns", "minimize", "maximize", "primary_metric")


def write_paper(
    results: str | Path | None,
    directory: str | Path,
    *,
    narrative: str | Path | None = None,
    topic: str | None = None,
    run: bool = True,
    model: Provider | None = None,
    **settings: Any,
) -> Study:
    """Write, review and verify a paper in `paper/`.

    `results` is a results file or a finished study's folder; with None the paper is a survey. `narrative` is a text
    file that says what was done and why; its first line stands in for a missing topic. With `run=False` the study
    is only opened.
    """
    source = Path(results).expanduser().absolute() if results else None
    earlier = History(source) if source and source.is_dir() else None
    inputs: dict[str, Any] = {"narrative": read_prose(narrative)} if narrative else {}
    topic = topic or title_of(inputs.get("narrative", "")) or (earlier.manifest.topic if earlier else "")
    if not topic:
        raise BadInput("Nothing says what the paper is about.", "Give a topic, or a narrative.")
    settings = with_defaults(directory, settings | {"results": None if earlier else source}, earlier)
    resolved, documents = load_settings(**settings), {}
    if resolved.results:
        # A file that cannot be used is refused before the literature is paid for.
        results_of(resolved)
    elif unused := [name for name in _OF_A_FILE if settings.get(name)]:
        raise BadInput(f"The setting {unused[0]} goes with a results file.", "Leave it out, or give results.csv.")
    if earlier:
        handover = _taken_over(earlier, own_library=bool(resolved.library))
        inputs["given"], documents = handover.parts, as_documents(handover, earlier.root)
        inputs["executors"] = sorted(executors_of(earlier))
    study = start_workflow("write", directory, topic, inputs=inputs, documents=documents, model=model, **settings)
    if run:
        study.run()
    return study


def _taken_over(earlier: History, own_library: bool) -> Handover:
    handover = hand_over(earlier)
    if handover.evidence is None:
        raise BadInput(
            f"The study in {earlier.root} has no results.",
            "Give its folder to `arc experiment` first, or leave it out to write a survey.",
        )
    return handover.model_copy(update={"cards": None, "synthesis": None}) if own_library else handover
