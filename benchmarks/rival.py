"""Our paper against one that the same model wrote with only a shell: run, strip the maker, judge twice, check facts.

Each task is a folder with topic.txt, library.bib, rival/paper.md and perhaps data/; judging.md stands beside them.
ARC_EXECUTOR and ARC_REVIEWER write the papers. The judges are named apart, and the second sees the papers swapped.

    python -m benchmarks.rival TASKS --dir runs/rival --judge MODEL --judge MODEL [--share-data] [NAME…]

Run it again to resume. Nothing is paid for twice, and a paper that has changed is judged again.
"""

import argparse
import asyncio
import re
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from pydantic import Field

from arc_jupyter import Study
from arc_jupyter.journal.files import digest
from arc_jupyter.journal.history import History
from arc_jupyter.journal.steps import Journal, Step, read_steps
from arc_jupyter.models.asker import Asker
from arc_jupyter.models.pool import ModelPool
from arc_jupyter.paper.figures import for_viewing
from arc_jupyter.pipeline.material import code_listing
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.calls import Usage
from arc_jupyter.settings import load_settings
from arc_jupyter.skills.loader import SkillLibrary
from arc_jupyter.skills.results_listing import briefing

SKILLS = SkillLibrary((Path(__file__).with_name("skills"),))
CRITERIA = ("answer", "method", "exhibits", "writing", "honesty", "overall")
_IMAGE = re.compile(r"!\[(?:[^\]\\]|\\.)*\]\(([^)\s]+)\)")
_NAMES_THE_MAKER = re.compile(r"^> .*arc-jupyter.*$", re.MULTILINE)


class Scores(Record):
    answer: float = Field(ge=1, le=10)
    method: float = Field(ge=1, le=10)
    exhibits: float = Field(ge=1, le=10)
    writing: float = Field(ge=1, le=10)
    honesty: float = Field(ge=1, le=10)
    overall: float = Field(ge=1, le=10)
    would_improve_it: list[str]


class Judgement(Record):
    paper_a: Scores
    paper_b: Scores
    what_separates_them: list[str]


class FalseStatement(Record):
    quote: str
    evidence: str


class FactCheck(Record):
    false_statements: list[FalseStatement]


@dataclass(frozen=True)
class BlindPaper:
    text: str
    pictures: dict[str, bytes]


def blinded(file: Path, letter: str) -> BlindPaper:
    pictures: dict[str, bytes] = {}

    def renamed(image: re.Match[str]) -> str:
        name = f"{letter}{len(pictures) + 1}"
        pictures[name] = for_viewing((file.parent / image[1]).read_bytes())
        return image[0].replace(f"({image[1]})", f"({name})")

    return BlindPaper(_IMAGE.sub(renamed, _NAMES_THE_MAKER.sub("", file.read_text(encoding="utf-8"))), pictures)


async def assess(task: Path, study: Study, judges: list[str]) -> tuple[list[Judgement], FactCheck]:
    """In each judgement, paper_a is ours."""
    ours, theirs = study.directory / "paper" / "paper.md", task / "rival" / "paper.md"
    journal = Journal(study.directory.with_name(f"{study.directory.name}-judged") / digest(ours.read_text())[:12])
    rules = (task.parent / "judging.md").read_text(encoding="utf-8")

    async def ask(
        model: str, step: str, skill: str, papers: dict[str, BlindPaper], returns: type, **more: str
    ) -> Record:
        pictures = {name: png for paper in papers.values() for name, png in paper.pictures.items()}
        material = {**more, **{name: paper.text for name, paper in papers.items()}, "pictures": list(pictures)}
        async with aclosing(ModelPool(load_settings(executor=model), Usage())) as pool:
            asker = Asker(journal, pool, SKILLS)
            return await asker.ask(step, skill, material, returns=returns, images=list(pictures.values()))

    async def judge(number: int) -> Judgement:
        first, second = (theirs, ours) if number else (ours, theirs)
        papers = {"paper_a": blinded(first, "a"), "paper_b": blinded(second, "b")}
        given = await ask(
            judges[number], f"judge_{number}", "paper-judge", papers, Judgement, guidance=rules, topic=topic
        )
        return given.model_copy(update={"paper_a": given.paper_b, "paper_b": given.paper_a}) if number else given

    topic = (task / "topic.txt").read_text(encoding="utf-8")
    judgements = await asyncio.gather(judge(0), judge(1))
    # After the scores, since the code and the results show whose paper it is.
    evidence = study.show("paper_revision").output.evidence or study.show("iterative_refine").output
    grounds = {"code": code_listing(evidence), "results": briefing(study.registry)}
    return list(judgements), await ask(
        judges[-1], "facts", "fact-check", {"paper": blinded(ours, "p")}, FactCheck, **grounds
    )


def longest_chain(steps: list[Step]) -> int:
    """The most model calls of which each began after the one before had ended."""
    length, free_from = 0, 0.0
    for end, start in sorted((step.started.timestamp() + step.seconds, step.started.timestamp()) for step in steps):
        if start >= free_from:
            length, free_from = length + 1, end
    return length


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", type=Path, nargs="?")
    parser.add_argument("names", nargs="*")
    parser.add_argument("--dir", type=Path, default=Path("runs/rival"))
    parser.add_argument("--judge", action="append", default=[])
    parser.add_argument("--share-data", action="store_true")
    given = parser.parse_intermixed_args()
    if given.tasks is None or len(given.judge) not in (2, 3):
        print("Skipped: it needs a folder of tasks, live models and two judges. A third --judge checks the facts.")
        return
    judged: list[Judgement] = []
    for task in sorted(file.parent for file in given.tasks.glob("*/topic.txt")):
        if given.names and task.name not in given.names:
            continue
        inputs = {"library": task / "library.bib", "data": sorted(task.glob("data/*")), "share_data": given.share_data}
        topic = (task / "topic.txt").read_text(encoding="utf-8").strip()
        study = Study(given.dir / task.name, topic, mode="full-auto", offline=True, memory=False, **inputs)
        if (status := study.run()).state != "done":
            raise SystemExit(f"{task.name} did not finish. {status}")
        judgements, facts = asyncio.run(assess(task, study, given.judge))
        attempts = History(study.directory).attempts
        calls = [step for attempt in attempts for step in read_steps(attempt.folder) if step.kind == "model"]
        print(f"{task.name}: {status.usage.tokens:,} tokens, {len(calls)} calls, longest chain {longest_chain(calls)}")
        report(judgements)
        print(f"  false statements: {len(facts.false_statements)}")
        for statement in facts.false_statements:
            print(f"    “{statement.quote}” {statement.evidence}")
        judged += judgements
    print("All tasks")
    report(judged)


def report(judgements: list[Judgement]) -> None:
    for maker, side in (("ours ", "paper_a"), ("rival", "paper_b")):
        means = (f"{name} {fmean(getattr(getattr(it, side), name) for it in judgements):.2f}" for name in CRITERIA)
        print(f"  {maker}  {'  '.join(means)}")


if __name__ == "__main__":
    main()
