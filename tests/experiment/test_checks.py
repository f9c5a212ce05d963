import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arc_jupyter.errors import Unacceptable
from arc_jupyter.experiment.checks import static_failures
from arc_jupyter.experiment.generation import build_order
from arc_jupyter.experiment.source import summary
from arc_jupyter.schema.evidence import SourceFile
from arc_jupyter.schema.experiment import Blueprint, FileDesign
from arc_jupyter.schema.plan import Condition, Dataset
from tests.experiment.broken import IRIS, NEIGHBOURS, WINE, returning
from tests.experiment.support import HONEST, after_draws, plan_of, project_of

MIXED = plan_of(datasets=[*IRIS.datasets, Dataset(name="blobs", label="Blobs")])
TWINS = plan_of(conditions=[Condition(name=name, label=name) for name in ("mean", "trimmed")])
ESTIMATORS = f"{HONEST}\ndef plain(x):\n    return fmean(x)\ndef robust(x):\n    return fmean(x)\n"
TABLE = 'METHODS = {"mean": plain, "trimmed": robust}\n'
FALLBACK = after_draws("try:", "    rows = load(case.path)", "except OSError:", "    rows = rng.uniform(0, 1)")


def causes(code, plan=None, **modules):
    return " ".join(failure.cause for failure in static_failures(project_of(code, **modules), plan or plan_of()))


@pytest.mark.parametrize(
    ("code", "plan", "said"),
    [
        ("def trial(:", None, "syntax error"),
        ("def run(): return 1", None, "does not define trial"),
        ("def trial(seed): return seed", None, "must take"),
        (f"from .helpers import mean\n{HONEST}", None, "relative import"),
        (f"from helpers import median\n{HONEST}", None, "imports median, which helpers.py does not define"),
        (f'{HONEST}\ndef train(x):\n    """Train."""\n    pass', None, "train has no body"),
        (f"{HONEST}\nclass Net:\n    def fit(self):\n        raise NotImplementedError", None, "Net.fit"),
        (after_draws('eval("1")'), None, "eval() is not allowed"),
        (f"from urllib import request\n{HONEST}", None, "no network"),
        (returning('{"error": 0.031}'), None, "hard-coded"),
        (returning('[{"metric": "error", "value": 0.03 + 0.001 * seed}]'), None, "hard-coded"),
        (returning('{"error": 0.03 + rng.gauss(0, 0.01)}'), None, "hard-coded"),
        ('S = {"small": 0.3, "large": 0.1}\n' + returning('{"error": S[condition.name]}'), None, "hard-coded"),
        (returning('{"error": abs(fmean(draws)) + 1e-6 * rng.random()}'), None, "noise or an offset"),
        ('B = {"large": 0.1}\n' + returning('{"error": fmean(draws) - B.get(condition.name, 0)}'), None, "an offset"),
        (ESTIMATORS + TABLE, TWINS, "mean and trimmed run the same code"),
        (FALLBACK, MIXED, "generated data can take the place"),
        (after_draws("X, y = make_classification()"), IRIS, "generated data can take the place"),
        (after_draws("if not case.path.exists():", "    fake()") + "def fake(): return rand(9)", MIXED, "generated"),
    ],
)
def test_faulty_code_is_told_what_is_wrong(code, plan, said):
    assert said in causes(code, plan, helpers="def mean(x): return sum(x) / len(x)")


@pytest.mark.parametrize(
    ("code", "plan"),
    [
        (HONEST, None),
        (NEIGHBOURS, WINE),
        (FALLBACK, None),
        (after_draws('if case.name == "blobs":', "    X, y = make_blobs(random_state=seed)"), MIXED),
        (after_draws("try:", "    w = solve(A, b)", "except ValueError:", "    w = rng.normal(size=3)"), IRIS),
        (after_draws("model.eval()", 'weights = {"error": 0.5}'), None),
        (after_draws('if condition.name == "oracle":', '    return {"error": 0.0}'), None),
        (after_draws("total = 0.5", "total += draws[0]", 'return {"error": total}'), None),
        (after_draws('sums = {"error": 0.5}', 'sums["error"] += draws[0]', "return sums"), None),
        (returning('{"error": abs(fmean(draws) - 0.95)}'), None),
        (returning('{"error": rng.normal(0.5, 1, size=100).mean()}'), None),
        ('TRUTH = {"normal": 0.5}\n' + returning('{"error": fmean(draws) - TRUTH[case.name]}'), None),
        (f"{HONEST}\nclass A:\n def f(self): raise NotImplementedError\nclass B(A):\n def update(self): pass", None),
        (f"{HONEST}\ndef noop(x): pass", None),
        (f"import subprocess\nfrom helpers import mean, LIMIT\n{HONEST}", None),
        (ESTIMATORS + TABLE + 'TRIM = {"mean": 0, "trimmed": 0.1}', TWINS),
        (ESTIMATORS + TABLE + 'def cut(name): return name.startswith("trim")', TWINS),
        ("from helpers import mean as trial", None),
    ],
)
def test_ordinary_honest_code_passes(code, plan):
    assert not causes(code, plan, helpers="def mean(x): return sum(x)\ntry:\n LIMIT = 1\nfinally:\n pass")


@given(st.text() | st.text("def trial(a,b,c):\n return{'error':0.5}[]\0"))
def test_any_text_is_checked_without_a_crash(text):
    assert all(failure.cause for failure in static_failures(project_of(text), IRIS))


def test_a_summary_keeps_the_interface_and_drops_the_bodies():
    text = 'import os\nK = 3\nclass A:\n    def fit(self, x: int = 1):\n        """Fit it."""\n        return secret\n'

    outline = summary(SourceFile(path="a.py", text=text))

    assert all(part in outline for part in ("import os", "K = 3", "class A", "def fit(self, x: int=1)", "Fit it."))
    assert "secret" not in outline
    assert ast.parse(outline)


def blueprint(files):
    designs = [FileDesign(path=path, purpose="p", pseudocode="p", depends_on=needs) for path, needs in files.items()]
    return Blueprint(files=designs)


def test_independent_files_share_a_wave():
    waves = build_order(blueprint({"experiment.py": ["a.py", "b.py"], "a.py": ["mine.py"], "b.py": []}), {"mine.py"})

    assert [[design.path for design in wave] for wave in waves] == [["a.py", "b.py"], ["experiment.py"]]


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"experiment.py": ["a.py"], "a.py": ["experiment.py"]}, "cycle"),
        ({"main.py": []}, "no experiment.py"),
        ({"experiment.py": ["gone.py"]}, "not a file of the project"),
        ({"experiment.py": [], "../a.py": []}, "must be relative"),
        ({"experiment.py": [], "/a.py": []}, "must be relative"),
        ({"experiment.py": [], "random.py": []}, "standard library"),
    ],
)
def test_a_blueprint_that_cannot_be_built_is_refused(files, said):
    with pytest.raises(Unacceptable, match=said):
        build_order(blueprint(files))
