"""The workflows from a topic to a paper, as calls: ideas, experiment and write."""

from pathlib import Path
from typing import Any

from arc_jupyter.api.starting import LONGEST_PROSE, read_prose, start_workflow, title_of, with_defaults
from arc_jupyter.assurance.reviewer import executors_of
from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.readers.results.importing import results_of
from arc_jupyter.journal.history import History
from arc_jupyter.journal.location import holds_study
from arc_jupyter.literature.library import read_library, with_library_keys
from arc_jupyter.models.provider import Provider
from arc_jupyter.paper.markup import citations
from arc_jupyter.paper.source.own_draft import OwnDraft, read_own_draft
from arc_jupyter.paper.source.reading import read_source
from arc_jupyter.pipeline.stages.design import plan_faults
from arc_jupyter.sandbox.data import given_addresses, hand_over_addresses
from arc_jupyter.schema.plan import Plan
from arc_jupyter.settings import Settings, load_settings
from arc_jupyter.study import Study
from arc_jupyter.workflows.handover import Documents, Handover, as_documents, hand_over
from arc_jupyter.workflows.plan_file import PARSERS, REMEDY, read_plan

_OF_A_FILE = ("figures", "columns", "minimize", "maximize", "primary_metric")


def discover_ideas(
    topic: str | None,
    directory: str | Path,
    *,
    brief: str | Path | None = None,
    pilots: int | None = None,
    run: bool = True,
    model: Provider | None = None,
    **settings: Any,
) -> Study:
    """Survey a topic, pilot the best ideas, and write `proposal.md` and `plan.json`.

    `brief` is a text file with the background and constraints; its first line stands in for a missing topic.
    `pilots` is how many ideas are tried, in place of the effort's number. With `run=False` the study is only opened.
    """
    inputs: dict[str, Any] = {"brief": read_prose(brief)} if brief else {}
    if pilots is not None:
        if pilots < 0:
            raise BadInput(f"The number of pilots cannot be {pilots}.", "Give 0 or more.")
        inputs["pilots"] = pilots
    topic = topic or title_of(inputs.get("brief", ""))
    return start_workflow(
        "ideas", directory, topic, inputs=inputs, model=model, run=run, **with_defaults(directory, settings)
    )


def run_experiment(
    plan: str | Path,
    directory: str | Path,
    *,
    topic: str | None = None,
    run: bool = True,
    model: Provider | None = None,
    **settings: Any,
) -> Study:
    """Carry out a plan: its analyses in `analysis.ipynb`, and its trials in `results.csv`, with ablations.

    `plan` is a JSON or YAML plan, a finished study's folder, or any other text file that describes the study.
    With `run=False` the study is only opened.
    """
    if settings.get("results"):
        raise BadInput("With finished results there is no experiment to run.", "Give them to `arc write`.")
    source = Path(plan).expanduser().absolute()
    earlier = History(source) if source.is_dir() else None
    settings = with_defaults(directory, settings, earlier)
    inputs: dict[str, Any] = {}
    handover, addresses = Handover(), set()
    if earlier:
        handover, title, addresses = _plan_of(earlier), earlier.manifest.topic, given_addresses(earlier.root)
        inputs["given"] = [part for part in handover.parts if part in ("debate", "plan")]
    elif source.suffix.lower() in PARSERS:
        handover.plan = given = read_plan(source)
        title, addresses = _title_of(given), _downloads_of(given)
    else:
        inputs["researchers_plan"] = read_prose(source)
        title = title_of(inputs["researchers_plan"])
    is_new = not holds_study(Path(directory).expanduser())
    if handover.plan and is_new and (faults := plan_faults(handover.plan, None, load_settings(**settings))):
        raise BadInput(f"The plan in {source} cannot be run. {' '.join(faults[:5])}", REMEDY)
    documents = as_documents(handover, source) if handover.plan else {}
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
    plan = read_plan(file) if file.exists() else handover.plan
    if plan is None:
        raise BadInput(f"The study in {earlier.root} has no plan.", "Give the folder that `arc ideas` wrote.")
    return handover.model_copy(update={"plan": plan, "evidence": None})


def _title_of(plan: Plan) -> str:
    if plan.summary or not plan.sweep:
        return plan.summary or " ".join(analysis.method for analysis in plan.analyses)[:500]
    return f"A comparison of {', '.join(condition.label for condition in plan.sweep.conditions)}"


def _downloads_of(plan: Plan) -> set[str]:
    datasets = plan.sweep.datasets if plan.sweep else []
    addresses = {dataset.location for dataset in datasets if dataset.origin == "download"}
    return addresses | {source.location for source in plan.data if source.is_download}


def write_paper(
    results: str | Path | None,
    directory: str | Path,
    *,
    narrative: str | Path | None = None,
    draft: str | Path | None = None,
    topic: str | None = None,
    run: bool = True,
    model: Provider | None = None,
    **settings: Any,
) -> Study:
    """Write, review and verify a paper in `paper/`.

    `results` is a results file, a finished study's folder, or a notebook that registers its results, which is run
    afresh on `data`; with None the paper is a survey. `narrative` is a text file that says what was done and why; its
    first line stands in for a missing topic. `draft` is your unfinished paper, in LaTeX or Markdown: its words stay,
    and what it lacks is written. With `run=False` the study is only opened.
    """
    source = Path(results).expanduser().absolute() if results else None
    earlier = History(source) if source and source.is_dir() else None
    notebook = source if source and not earlier and source.suffix.lower() == ".ipynb" else None
    settings = with_defaults(directory, settings | {"results": None if earlier or notebook else source}, earlier)
    resolved = load_settings(**settings)
    inputs, documents = _of_notebook(notebook, resolved) if notebook else ({}, {})
    if narrative:
        inputs["narrative"] = read_prose(narrative)
    own = read_own_draft(Path(draft).expanduser().absolute(), "inputs/draft") if draft else None
    topic = topic or title_of(inputs.get("narrative", "")) or (own.title if own else "")
    topic = topic or (earlier.manifest.topic if earlier else "")
    if not topic:
        raise BadInput("Nothing says what the paper is about.", "Give a topic, or a narrative.")
    if resolved.results:
        # A file that cannot be used is refused before the literature is paid for.
        results_of(resolved)
    elif unused := [name for name in _OF_A_FILE if settings.get(name)]:
        raise BadInput(f"The setting {unused[0]} goes with a results file.", "Leave it out, or give results.csv.")
    handover = _taken_over(earlier, own_library=bool(resolved.library)) if earlier else Handover()
    if earlier:
        inputs["given"], documents = handover.parts, as_documents(handover, earlier.root)
        inputs["executors"] = sorted(executors_of(earlier))
    if own:
        settings["library"] = list(
            dict.fromkeys([*own.bibliographies, *(path.absolute() for path in resolved.library)])
        )
        inputs |= {"authors_draft": _citable(own, settings["library"], handover), "to_write": own.to_write}
        documents |= {place.removeprefix("inputs/"): file.read_bytes() for place, file in own.pictures.items()}
    return start_workflow(
        "write", directory, topic, inputs=inputs, documents=documents, model=model, run=run, **settings
    )


def _of_notebook(path: Path, settings: Settings) -> tuple[dict[str, Any], Documents]:
    """Its cells and the modules that they import are copied, without outputs. Its Markdown is a narrative."""
    import nbformat  # slow to import

    from arc_jupyter.analysis.attachment import own_job

    job = own_job(path, settings.data, None, path.parent)
    files = {name: source.encode() for name, source in job.modules.items()}
    files[path.name] = nbformat.writes(job.notebook).encode()
    if (listing := path.with_name("requirements.txt")).is_file():
        files[listing.name] = listing.read_bytes()
    inputs = {
        "notebook": f"inputs/notebook/{path.name}",
        "data_places": {place: file.name for place, file in job.files.items() if place != file.name},
        "narrative": "\n\n".join(cell.source for cell in job.cells if cell.kind == "markdown")[:LONGEST_PROSE],
    }
    return inputs, {f"notebook/{name}": content for name, content in files.items()}


def _citable(draft: OwnDraft, library: list[Path], handover: Handover) -> str:
    """Its text, with the keys under which the study knows its references."""
    read_source(draft.text, Path.cwd())
    papers = [*read_library(library), *(card.paper for card in (handover.cards.cards if handover.cards else []))]
    text = with_library_keys(draft.text, draft.bibliographies, papers)
    if unknown := sorted(set(citations(text)) - {paper.key for paper in papers}):
        raise BadInput(
            f"The draft cites what no bibliography holds: {', '.join(unknown[:10])}.",
            "Add the entries to its .bib file, or name the file that has them with --library.",
        )
    return text


def _taken_over(earlier: History, own_library: bool) -> Handover:
    handover = hand_over(earlier)
    if handover.evidence is None:
        raise BadInput(
            f"The study in {earlier.root} has no results.",
            "Give its folder to `arc experiment` first, or leave it out to write a survey.",
        )
    return handover.model_copy(update={"cards": None, "synthesis": None}) if own_library else handover
