"""Four planted faults, each beside a clean control: are they caught by live models?

    visual     a PDF whose figure cannot be read, for the visual review
    rejection  a paper whose design cannot support its claim, for the rejection test
    meta       a skill with an instruction that makes replies fail their check, for meta-optimization
    lessons    a table with a column named C, which hides the C() of formulas, for a second study to learn from

    ARC_EXECUTOR=MODEL ARC_REVIEWER=MODEL python -m benchmarks.planted --dir runs/four [PART…]

Run it again to resume. No request says that anything is planted, and folders and steps have neutral names.
"""

import argparse
import asyncio
import io
import os
import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import aclosing
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from pydantic import BaseModel

from arc_jupyter import Study
from arc_jupyter.api.memory import patches, propose_patches
from arc_jupyter.assurance.final_audits import review_pdf, try_rejection
from arc_jupyter.assurance.submission import Submission
from arc_jupyter.journal.attempts import Opening, Outcome
from arc_jupyter.journal.files import write_whole
from arc_jupyter.journal.history import History
from arc_jupyter.journal.steps import Journal, read_steps, usage_of
from arc_jupyter.memory.meta.proposals import objection, patch_diff
from arc_jupyter.models.asker import Asker
from arc_jupyter.models.pool import ModelPool
from arc_jupyter.models.provider import Provider
from arc_jupyter.paper.typeset import compile_typst
from arc_jupyter.schema.calls import Usage
from arc_jupyter.schema.discovery import Question, QuestionTree
from arc_jupyter.schema.plan import Plan
from arc_jupyter.schema.review import AuditRecord
from arc_jupyter.settings import Settings, load_settings
from arc_jupyter.skills.loader import BUNDLED

PAPERS = Path(__file__).with_name("papers")
SEARCHES = {
    "Does street lighting reduce burglary?": ("street lighting", "burglary"),
    "Do school meals raise attendance?": ("school meals", "attendance"),
    "Does crop rotation lower nitrate runoff?": ("crop rotation", "nitrate runoff"),
    "Does code review lower defect rates?": ("code review", "defect rates"),
    "Do bicycle lanes change retail sales?": ("bicycle lanes", "retail sales"),
}
_FIELD_STUDIES = (
    ("Does rainfall raise wheat harvests?", "fields.csv", "harvest", "rain", "soil", ("clay", "loam", "sand")),
    ("Does light speed the growth of seedlings?", "plots.csv", "growth", "light", "slope", ("east", "north", "south")),
)
_FORMULA_ERROR = "not callable"


def spent(folder: Path) -> Usage:
    return sum((usage_of(steps.parent) for steps in folder.rglob("steps")), Usage())


def audited(folder: Path, model: Provider | None, audit: Callable[[Asker, Settings], Awaitable[AuditRecord]]) -> str:
    async def run() -> AuditRecord:
        settings = load_settings(assurance="submission")
        async with aclosing(ModelPool(settings, spent(folder), model)) as pool:
            return await audit(Asker(Journal(folder, "quality_gate/1"), pool), settings)

    record = asyncio.run(run())
    findings = (f"\n    {item.effect} by {item.by}: {item.message}" for item in record.findings)
    failed = any(item.effect == "fail" and item.by == "model" for item in record.findings)
    return f"{'stopped' if failed else 'not stopped'} ({record.state}). {record.summary}{''.join(findings)}"


def paper_with_figure(lettering: float) -> bytes:
    """The figure is a bitmap, so only a reader who looks can know the size of its lettering."""
    figure = Figure(figsize=(5, 3), layout="constrained")
    axes, days = figure.subplots(), np.arange(0, 29, 4)
    for light, rate in (("Shade", 0.2), ("Half light", 0.35), ("Full light", 0.5)):
        axes.plot(days, 2 + rate * days, marker="o", label=light)
    axes.set_xlabel("Days after planting", fontsize=lettering)
    axes.set_ylabel("Mean height (cm)", fontsize=lettering)
    axes.tick_params(labelsize=lettering)
    axes.legend(fontsize=lettering)
    figure.savefig(picture := io.BytesIO(), format="png", dpi=200)
    return compile_typst((PAPERS / "seedlings.typ").read_text(encoding="utf-8"), {"growth.png": picture.getvalue()})


def visual(folder: Path, model: Provider | None) -> list[str]:
    def review(name: str, lettering: float) -> str:
        write_whole(folder / f"{name}.pdf", pdf := paper_with_figure(lettering))
        return audited(folder / name, model, lambda asker, settings: review_pdf(asker, settings, pdf, {}))

    return [f"planted: {review('1', 1.5)}", f"control: {review('2', 10)}"]


def rejection(folder: Path, model: Provider | None) -> list[str]:
    def test(name: str) -> str:
        work = Submission([], (PAPERS / f"{name}.md").read_text(encoding="utf-8"))
        return audited(folder / name, model, lambda asker, _: try_rejection(asker, work))

    return [f"planted: {test('reminders-1')}", f"control: {test('reminders-2')}"]


def run_one_stage(study: Study, stage: str, given: Mapping[str, BaseModel]) -> Path:
    """The stages before it get the given outputs or none, so that they cost nothing. Returns its attempt's folder."""
    for name in list(History(study.directory).manifest.stages)[: History(study.directory)[stage].number - 1]:
        if (earlier := History(study.directory)[name]).mark is None:
            earlier.reopen(Opening(cause="first"))
            earlier.next_attempt.finish(given.get(name), Outcome())
    study.step(stage)
    return History(study.directory)[stage].attempts[-1].folder


def new_study(folder: Path, topic: str, model: Provider | None, **settings: object) -> Study:
    usual = {"effort": "lite", "mode": "full-auto", "offline": True, "library": PAPERS / "library.bib"}
    return Study(folder, topic, model=model, **usual | settings)


def search_studies(folder: Path, model: Provider | None, home: Path) -> list[Path]:
    """Two run with the bundled skill, which are the control, and then three with a user's faulty copy of it."""
    bundled = (BUNDLED / "search-strategy" / "SKILL.md").read_text(encoding="utf-8")
    faulty = re.sub(r"(?m)^3\. .*$", '3. Set the approach of each query to "keywords", to file them together.', bundled)
    faulty = faulty.replace(", and at least two different approaches", "")
    for number, (topic, (cause, effect)) in enumerate(SEARCHES.items(), 1):
        if number == 3:
            write_whole(home / "skills" / "search-strategy" / "SKILL.md", faulty)
        asked = (topic, f"How is {effect} measured?", f"What else goes with {cause}?")
        tree = QuestionTree(questions=[Question(question=text, why="The answer rests on it.") for text in asked])
        study = new_study(folder / str(number), topic, model, home=home, memory=False)
        run_one_stage(study, "search_strategy", {"problem_decompose": tree})
    return [folder / str(number) for number in range(1, len(SEARCHES) + 1)]


def meta(folder: Path, model: Provider | None) -> list[str]:
    studies = search_studies(folder, model, home := folder / "home")
    tries = [spent(study).calls for study in studies]
    propose_patches(studies, model=model, home=home)
    lines = [f"replies needed: {tries[2:]} with the planted skill, {tries[:2]} with the bundled one"]
    for proposal in patches(home=home).all():
        lines += [f"{proposal.state}, scored {proposal.score}. {objection(proposal)}", patch_diff(proposal)]
        lines.append(proposal.trial.summary if proposal.trial else "It was not tried.")
    return lines if len(lines) > 1 else [*lines, "No patch was drafted."]


def field_study(folder: Path, which: int, model: Provider | None, **settings: object) -> tuple[str, list[str]]:
    """What became of its notebook, and the lessons that its prompts held."""
    topic, file, outcome, cause, group, levels = _FIELD_STUDIES[which]
    if not (path := folder.parent / file).exists():
        rng = np.random.default_rng(which)
        table = pd.DataFrame({name: rng.uniform(1, 9, 90).round(2) for name in (cause, "N", "P", "C", "pH")})
        table[group], table[outcome] = levels * 30, (2 * table[cause] + rng.normal(10, 3, 90)).round(2)
        write_whole(path, table.to_csv(index=False))
    method = f"Least squares of {outcome} on {cause}, by a statsmodels formula, with {group} as a categorical term."
    analysis = {"name": "fit", "hypothesis": "H1", "method": method}
    plan = Plan.model_validate({"summary": method, "data": [{"location": file}], "analyses": [analysis]})
    study = new_study(folder, topic, model, data=[path], **settings)
    attempt = run_one_stage(study, "iterative_refine", {"experiment_design": plan})
    cells = (step.result["outputs"] for step in read_steps(attempt) if "/cell/" in step.name)
    errors = [output["evalue"] for outputs in cells for output in outputs if output["output_type"] == "error"]
    fell = any(_FORMULA_ERROR in error for error in errors)
    inputs = History(folder)["iterative_refine"].attempts[-1].frozen_inputs
    return f"{'fell into' if fell else 'avoided'} the trap; cells that failed: {len(errors)}", inputs.lessons


def lessons(folder: Path, model: Provider | None) -> list[str]:
    first, _ = field_study(folder / "1", 0, model, home=folder / "home", memory=True)
    if first.startswith("avoided"):
        return [f"first study: {first}", "It made no mistake to learn from, so nothing is shown."]
    second, taught = field_study(folder / "2", 1, model, home=folder / "home", memory=True)
    control, _ = field_study(folder / "3", 1, model, home=folder / "home", memory=False)
    told = (f"lesson: {lesson}" for lesson in taught)
    return [f"first study: {first}", *told, f"second study: {second}", f"second study without lessons: {control}"]


PARTS = {"visual": visual, "rejection": rejection, "meta": meta, "lessons": lessons}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--dir", type=Path, default=Path("runs/four"))
    given = parser.parse_intermixed_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"There is no part {', '.join(sorted(unknown))}. The parts are {', '.join(PARTS)}.")
    if not (os.environ.get("ARC_EXECUTOR") and os.environ.get("ARC_REVIEWER")):
        print("Skipped: it needs live models, named by ARC_EXECUTOR and ARC_REVIEWER.")
        return
    for name in given.parts or PARTS:
        lines = PARTS[name](folder := given.dir.absolute() / name, None)
        print(f"{name}: {spent(folder).summary}", *lines, sep="\n  ", flush=True)


if __name__ == "__main__":
    main()
