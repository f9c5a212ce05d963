"""The shorter processes: `arc ideas`, `experiment`, `write`, `review` and `rebut`, and `arc estimate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arc_jupyter.cli.options import LIVE, READING_RESULTS, Dir, Given, Json, takes_settings
from arc_jupyter.cli.progress import console, run_in_terminal


@takes_settings(*LIVE, "effort", "library", "sandbox", "data", "code")
def ideas(
    settings: Given,
    directory: Dir,
    topic: Annotated[str | None, Argument(help="The field or question. Default: the brief's first line.")] = None,
    brief: Annotated[Path | None, Option(help="A text file with background and constraints.")] = None,
    pilots: Annotated[int | None, Option(help="How many ideas to try. Default: set by the effort.")] = None,
) -> None:
    """Survey a topic, pilot the best ideas, and write proposal.md and plan.json."""
    from arc_jupyter.api.workflows import discover_ideas

    run_in_terminal(discover_ideas(topic, directory, brief=brief, pilots=pilots, run=False, **settings))


@takes_settings(*LIVE, "effort", "sandbox", "data", "code")
def experiment(
    settings: Given,
    plan: Annotated[Path, Argument(help="A JSON or YAML plan, the folder of `arc ideas`, or a file of prose.")],
    directory: Dir,
    topic: Annotated[str | None, Option(help="The question. Default: taken from the plan.")] = None,
) -> None:
    """Carry out a plan: its analyses in analysis.ipynb, and its trials in results.csv, with ablations."""
    from arc_jupyter.api.workflows import run_experiment

    run_in_terminal(run_experiment(plan, directory, topic=topic, run=False, **settings))


@takes_settings(*LIVE, "effort", "library", "data", "sandbox", "figures", *READING_RESULTS)
def write(
    settings: Given,
    directory: Dir,
    results: Annotated[Path | None, Argument(help="Results, a notebook or a study. Omit for a survey.")] = None,
    narrative: Annotated[Path | None, Option(help="A text file that says what was done and why.")] = None,
    draft: Annotated[Path | None, Option(help="Your unfinished paper, in LaTeX or Markdown, to continue.")] = None,
    topic: Annotated[str | None, Option(help="The question. Default: the narrative's first line.")] = None,
) -> None:
    """Turn results and a narrative into a verified paper, or a topic into a cited survey."""
    from arc_jupyter.api.workflows import write_paper

    study = write_paper(results, directory, narrative=narrative, draft=draft, topic=topic, run=False, **settings)
    run_in_terminal(study)


@takes_settings(*LIVE, "code", "data", "effort", "sandbox", *READING_RESULTS)
def review(
    settings: Given,
    paper: Annotated[Path, Argument(help="Markdown, LaTeX, or a finished study's folder. It is never changed.")],
    directory: Dir,
    results: Annotated[Path | None, Option(help="The results behind your paper.")] = None,
) -> None:
    """Review a paper, run the experiments that it lacks, and revise a copy, round after round."""
    from arc_jupyter.api.review import review_paper

    run_in_terminal(review_paper(paper, directory, results=results, run=False, **settings))


@takes_settings(*LIVE, "effort", "code", "data", "sandbox")
def rebut(
    settings: Given,
    paper: Annotated[Path, Argument(help="Markdown, LaTeX, or a finished study's folder.")],
    reviews: Annotated[list[Path], Argument(help="Text files or e-mails with the reviews, as they came.")],
    directory: Dir,
    limit: Annotated[int, Option(help="The venue's limit on each reply.")],
    unit: Annotated[str, Option(help="characters or words.")] = "characters",
    per_reviewer: Annotated[bool, Option("--per-reviewer", help="One reply to each reviewer.")] = False,
    evidence: Annotated[list[Path] | None, Option(help="Text with new results you confirm. Repeatable.")] = None,
    results: Annotated[Path | None, Option(help="A table of new results that you confirm.")] = None,
    approve: Annotated[list[str] | None, Option(help="A promise that the reply may make. Repeatable.")] = None,
    draft: Annotated[list[Path] | None, Option(help="Your own reply, to be gated. One for each box.")] = None,
    quick: Annotated[bool, Option("--quick", help="End after the issue board and the strategy.")] = False,
    run_requests: Annotated[bool, Option("--run-requests", help="Run what the reviewers ask for.")] = False,
    after: Annotated[Path | None, Option(help="The folder of your reply in the round before.")] = None,
) -> None:
    """Answer reviews within a limit: nothing invented, nothing over-promised, nothing left out."""
    from arc_jupyter.api.review import rebut as rebut_reviews

    study = rebut_reviews(
        paper,
        reviews,
        directory,
        limit=limit,
        unit=unit,
        per_reviewer=per_reviewer,
        evidence=evidence or (),
        approve=approve or (),
        draft=draft or (),
        quick=quick,
        run_requests=run_requests,
        after=after,
        results=results,
        run=False,
        **settings,
    )
    run_in_terminal(study)


@takes_settings("effort", "executor", "reviewer", "library")
def estimate(
    settings: Given,
    workflow: Annotated[str, Option(help="research, ideas, experiment, write, review or rebut.")] = "research",
    as_json: Json = False,
) -> None:
    """Show the effort's values, and the calls, tokens and cost to expect. Asks no model."""
    from arc_jupyter.api.estimate import estimate as estimate_run

    expected = estimate_run(workflow, **settings)
    if as_json:
        print(json.dumps(asdict(expected), indent=2))
        return
    for name, value in expected.values.items():
        console.print(f"{name.replace('_', ' '):20}{value}")
    console.print(expected.summary, style="bold")
    console.print("A pivot or a rejected paper adds to this. To set a cap, run with --max-tokens or --max-cost.")
