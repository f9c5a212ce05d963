"""What one study hands to the next. It is copied, so the next one stands alone and can be recorded."""

import json
from collections.abc import Collection
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from arc_jupyter.errors import BadInput, as_argument
from arc_jupyter.evidence.notebooks import current_attachments
from arc_jupyter.journal.files import DamagedFile, is_intact, read_if_present, read_record
from arc_jupyter.journal.history import History
from arc_jupyter.pipeline.contract import Given, StageContext, latest_output
from arc_jupyter.schema.base import GoBack, Record, StoredFile
from arc_jupyter.schema.discovery import HypothesisDebate, Synthesis
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.literature import Cards
from arc_jupyter.schema.plan import Plan
from arc_jupyter.schema.results import ExecutedNotebook
from arc_jupyter.settings import load_settings
from arc_jupyter.workflows.catalog import process_for

Documents = dict[str, bytes | Record]
"""What a workflow's `inputs/` folder gets, by file name."""

_FILE = "handover.json"
# Each part's type, and the stage that makes it.
_PARTS: dict[str, tuple[type[BaseModel], str]] = {
    "cards": (Cards, "knowledge_extract"),
    "synthesis": (Synthesis, "synthesis"),
    "debate": (HypothesisDebate, "hypothesis_gen"),
    "plan": (Plan, "experiment_design"),
    "evidence": (Evidence, "iterative_refine"),
}


class Handover(Record):
    version: Literal[1] = 1
    cards: Cards | None = None
    synthesis: Synthesis | None = None
    debate: HypothesisDebate | None = None
    plan: Plan | None = None
    evidence: Evidence | None = None
    returns: list[GoBack] = []
    """The pivots and refinements behind the evidence, which a paper must disclose."""

    @property
    def parts(self) -> list[str]:
        return [name for name in _PARTS if getattr(self, name) is not None]


def hand_over(history: History) -> Handover:
    """The finished study's outputs, and whatever it was handed and did not replace."""
    if waiting := history.frontier:
        raise BadInput(
            f"The study in {history.root} is not finished: it stands at stage {waiting.number} ({waiting.name}).",
            f"Finish it first: arc resume {as_argument(history.root)}",
        )
    manifest = history.manifest
    process = process_for(manifest.workflow, load_settings(manifest.settings), manifest.inputs)
    earlier = _handed_to(history.root)
    parts = {
        name: latest_output(process, history, kind) or getattr(earlier, name) for name, (kind, _) in _PARTS.items()
    }
    return Handover(**parts, returns=[*earlier.returns, *(back for back in history.returns if back.cause != "gate")])


def as_documents(handover: Handover, source: Path) -> Documents:
    """The files for the next study's `inputs/`. `source` is the folder that the evidence's paths start from."""
    documents: Documents = {}

    def carried(file: StoredFile, name: str) -> StoredFile:
        path = source / file.path
        if not is_intact(source, file):
            raise DamagedFile(
                f"{path} is missing, or has changed since it was measured.", f"See: arc verify {as_argument(source)}"
            )
        documents[name] = path.read_bytes()
        return StoredFile(path=f"inputs/{name}", sha256=file.sha256)

    if evidence := handover.evidence:
        figures = [carried(file, f"figures/{n}/{Path(file.path).name}") for n, file in enumerate(evidence.figures, 1)]
        notebooks = [
            notebook.model_copy(
                update={
                    "file": _without_outputs(notebook, source, f"notebooks/{n}/cells.ipynb", documents),
                    "results": carried(notebook.results, f"notebooks/{n}/results.json"),
                    "data_paths": {name: str((source / at).resolve()) for name, at in notebook.data_paths.items()},
                }
            )
            for n, notebook in enumerate([*evidence.notebooks, *current_attachments(source, evidence)], 1)
        ]
        results = carried(evidence.results, "results.csv") if evidence.results else None
        moved = evidence.model_copy(update={"results": results, "figures": figures, "notebooks": notebooks})
        handover = handover.model_copy(update={"evidence": moved})
    return documents | {_FILE: handover}


def _without_outputs(notebook: ExecutedNotebook, source: Path, name: str, documents: Documents) -> StoredFile:
    """What the cells printed may be rows of data, and a recording takes `inputs/` along."""
    stored = json.loads((source / notebook.file.path).read_bytes())
    for cell in stored["cells"]:
        cell |= {"outputs": []} if "outputs" in cell else {}
    documents[name] = content = json.dumps(stored, indent=1).encode()
    return StoredFile(path=f"inputs/{name}", sha256=sha256(content).hexdigest())


def received(ctx: StageContext) -> Handover:
    return _read(ctx.root)


def taken_over(parts: Collection[str]) -> Given:
    """These parts of the handover, as the outputs of the stages that would have made them."""
    return {_PARTS[part][1]: partial(_read_part, part) for part in parts}


def earlier_returns(root: Path) -> list[GoBack]:
    return _handed_to(root).returns


def _handed_to(root: Path) -> Handover:
    return read_if_present(root / "inputs" / _FILE, Handover) or Handover()


def _read_part(part: str, root: Path) -> BaseModel:
    output: BaseModel = getattr(_read(root), part)
    return output


def _read(root: Path) -> Handover:
    path = root / "inputs" / _FILE
    if not path.is_file():
        raise DamagedFile(f"{path} is missing.", "Start the workflow again with the same arguments to restore it.")
    return read_record(path, Handover)
