"""Short ways to describe an experiment and run it."""

import asyncio
import secrets
import shutil
import time
from textwrap import dedent

import psutil

from arc_jupyter.journal.manifest import Manifest, create_manifest
from arc_jupyter.journal.progress import unheard
from arc_jupyter.journal.steps import Journal
from arc_jupyter.sandbox.session import open_sandbox
from arc_jupyter.schema.evidence import Project, SourceFile
from arc_jupyter.schema.plan import Condition, Dataset, Metric, Parameter, Sweep
from arc_jupyter.settings import load_settings


def parameters(**values):
    return [Parameter(name=name, value=value) for name, value in values.items()]


def condition(name, **values):
    return Condition(name=name, label=name, parameters=parameters(**values))


def dataset(name="case", **fields):
    return Dataset(name=name, label=name, **fields)


def metric(name, scorer="", direction="maximize"):
    return Metric(name=name, label=name, direction=direction, scorer=scorer)


def make_plan(conditions=("a",), datasets=None, metrics=("score",), seeds=(0,), **fields):
    metrics = [metric(item) if isinstance(item, str) else item for item in metrics]
    return Sweep(
        conditions=[condition(item) if isinstance(item, str) else item for item in conditions],
        datasets=datasets or [dataset()],
        metrics=metrics,
        primary_metric=metrics[0].name,
        seeds=list(seeds),
        **fields,
    )


def make_project(source, requirements=(), **modules):
    files = {"experiment": source, **modules}
    return Project(
        files=[SourceFile(path=f"{name}.py", text=dedent(text)) for name, text in files.items()],
        requirements=list(requirements),
    )


# Tests of what does not depend on isolation also run where there is none.
LOCAL = "bubblewrap" if shutil.which("bwrap") else "none"


def sandbox_at(root, listener=unheard, trusted=False, **settings):
    journal = Journal(root / "attempt", listener=listener)
    return open_sandbox(root, str(root), load_settings(**{"sandbox": LOCAL, **settings}), journal, trusted)


def ask(root, topic):
    """Make the folder a study of this question, so that the addresses in it are the user's."""
    create_manifest(root, Manifest(topic=topic, stages={}))


def in_sandbox(root, work, **settings):
    async def main():
        async with sandbox_at(root, **settings) as sandbox:
            return await work(sandbox)

    return asyncio.run(main())


def in_kernel(root, work, files=None, **settings):
    async def main(sandbox):
        async with sandbox.open_kernel(files) as kernel:
            return await work(kernel)

    return in_sandbox(root, main, **settings)


def run_trials(root, source, plan=None, **settings):
    project = make_project(source) if isinstance(source, str) else source
    return in_sandbox(root, lambda sandbox: sandbox.run(project, plan or make_plan()), **settings)


def values(result):
    return {row.metric: row.value for row in result.rows}


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)


class Sleeper:
    """A process that sleeps for ever, and that the host can recognise in any sandbox."""

    def __init__(self):
        self.command = ["sleep", f"100000.{secrets.randbelow(10**9)}"]
        self.start = f"__import__('subprocess').Popen({self.command!r})"

    def is_alive(self):
        return any(process.info["cmdline"] == self.command for process in psutil.process_iter(["cmdline"]))

    def is_gone(self):
        return not self.is_alive()
