"""Real experiments of several fields, from the sandbox to the registry, against what is known of their answers."""

import math
from importlib.util import find_spec

import pytest

from arc_jupyter.evidence.trials.collapse import check_collapse
from arc_jupyter.evidence.trials.frames import frame_of
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.schema.plan import Bound, Supervised, Tie
from arc_jupyter.skills.loader import guide
from tests.sandbox.support import condition, dataset, make_plan, metric, parameters, run_trials


def measure(root, source, plan, **settings):
    results = run_trials(root, source, plan, **settings)
    assert [result.error for result in results if result.status != "done"] == []
    return Trials(frame_of(results), plan)


def test_a_monte_carlo_study_finds_the_efficiency_of_the_median(tmp_path):
    source = """
        import numpy as np
        def trial(condition, case, seed):
            samples = np.random.default_rng(seed).normal(size=(case.replications, case.n))
            return {"mse": np.mean(getattr(np, condition.name)(samples, axis=1) ** 2)}
    """
    normal = dataset(parameters=parameters(n=101, replications=2000))
    plan = make_plan(["mean", "median"], [normal], [metric("mse", direction="minimize")], range(10))

    comparison = measure(tmp_path, source, plan).compare("median", "mean", "case", "mse")

    assert comparison.ratio == pytest.approx(math.pi / 2, rel=0.04)
    assert comparison.p < 0.001


@pytest.mark.skipif(not find_spec("cobra"), reason="COBRApy is not installed")
def test_a_knockout_study_keeps_its_lethal_zeros(tmp_path):
    source = """
        import cobra
        model = cobra.io.load_model("textbook")
        def trial(condition, case, seed):
            if "gene" in condition:
                model.genes.get_by_id(condition.gene).knock_out()
            return {"growth": round(model.slim_optimize(error_value=0.0), 6)}
    """
    plan = make_plan(
        ["wild_type", condition("pgi", gene="b4025"), condition("eno", gene="b2779"), condition("gapA", gene="b1779")],
        metrics=["growth"],
        deterministic=True,
        bounds=[Bound(metric="growth", reason="A lethal knockout does not grow.")],
        ties=[Tie(conditions=["eno", "gapA"], reason="Both are lethal.")],
    )

    registry = measure(tmp_path, source, plan, profile="biology")

    growth = [registry.values(name, "case", "growth")[0] for name in ("wild_type", "pgi", "eno", "gapA")]
    assert growth == pytest.approx([0.8739, 0.8632, 0, 0], abs=1e-4)
    assert [flag for flag in check_collapse(registry) if flag.effect.startswith("block")] == []


def test_learning_curves_are_scored_by_the_harness_at_every_step(tmp_path):
    source = """
        from sklearn.naive_bayes import MultinomialNB
        def trial(condition, case, seed):
            for size in (8, 100, 1000):  # eight rows cannot hold all ten classes
                X, y = case.X_train[:size], case.y_train[:size]
                model = MultinomialNB().fit(X, y)
                yield {"step": size, "model": model}
                yield {"step": size, "split": "train", "accuracy": model.score(X, y)}
    """
    supervised = Supervised(task="classification", validation_fraction=0.15)
    digits = dataset(origin="bundled", location="sklearn:digits", supervised=supervised)
    plan = make_plan(["bayes"], [digits], [metric("accuracy", "accuracy"), metric("auc", "roc_auc")], range(2))

    registry = measure(tmp_path, source, plan)

    frame = registry.to_frame().query("metric == 'accuracy'")
    curve = frame.query("split == 'test'").groupby("step").value.mean()
    assert curve[8] < curve[100] < curve[1000] == pytest.approx(registry.summary("bayes", "case", "accuracy").mean)
    assert curve[1000] > 0.85
    assert set(zip(frame.split, frame.provenance, strict=True)) == {
        ("train", "self-reported"),
        ("validation", "harness-scored"),
        ("test", "harness-scored"),
    }


def test_the_example_that_models_are_shown_runs(tmp_path):
    imports = """import numpy as np
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
"""
    example = guide("harness").partition("```python")[2].partition("```")[0]
    diabetes = dataset(origin="bundled", location="sklearn:diabetes", supervised=Supervised(task="regression"))
    plan = make_plan([condition("ridge", alpha=1)], [diabetes], [metric("r2", "r2"), "coefficient_norm"], range(5))

    assert 0.35 < measure(tmp_path, imports + example, plan).summary("ridge", "case", "r2").mean < 0.6


@pytest.mark.skipif(not find_spec("pythia8"), reason="Pythia8 is not installed")
def test_a_pythia_study_finds_more_charged_particles_at_higher_energy(tmp_path):
    source = """
        import pythia8
        def trial(condition, case, seed):
            pythia = pythia8.Pythia("", False)
            for line in (
                "Beams:idA = 11", "Beams:idB = -11", f"Beams:eCM = {condition.energy}", "PDF:lepton = off",
                "WeakSingleBoson:ffbar2gmZ = on", "23:onMode = off", "23:onIfAny = 1 2 3 4 5",
                "Random:setSeed = on", f"Random:seed = {seed + 1}", "Print:quiet = on",
            ):
                pythia.readString(line)
            pythia.init()
            counts = [pythia.event.nFinal(True) for _ in range(300) if pythia.next()]
            return {"charged": sum(counts) / len(counts)}
    """
    conditions = [condition("petra", energy=35), condition("lep", energy=91.2)]

    registry = measure(tmp_path, source, make_plan(conditions, metrics=["charged"], seeds=range(3)), profile="physics")

    assert registry.summary("lep", "case", "charged").mean == pytest.approx(21, abs=1)  # as measured at LEP
    assert registry.compare("lep", "petra", "case", "charged").wins == 3
