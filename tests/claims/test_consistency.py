import random

import pytest
from scipy import stats

from arc_jupyter.api.audit import audit
from arc_jupyter.assurance.claims.passages import passages_of
from arc_jupyter.assurance.unaided.consistency import contradictions
from arc_jupyter.paper.reading.files import read_markdown


def flagged(text):
    return [each.kind for each in contradictions(passages_of(read_markdown(text))) if each.verdict == "unsupported"]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("It helped, t(28) = 2.20, p = .36.", "test"),
        ("It helped, *t*(28) = −1.20, *p* < .05.", "test"),
        ("It helped ($F(2,117) = 1.10$, $p < 0.01$).", "test"),
        ("It helped (F1,12 = 1.10, P = 0.003).", "test"),
        ("It helped, F(1, 30) = 9.1, MSE = 2.3, p > .05.", "test"),
        ("They differ, χ²(1, N = 90) = 0.89, p = .035.", "test"),
        (r"They differ ($\chi^2(3) = 2.1$, $p = 0.01$).", "test"),
        ("They differ (χ2 = 2.1, df = 3, P = 0.01).", "test"),
        ("They go together, r(48) = .12, p = .002.", "test"),
        ("It rose (z = 1.10, p = 0.02).", "test"),
        ("The odds ratio was 2.4 (95% CI 1.1–1.9).", "interval"),
        ("It fell (HR 0.95; 95% CI, 0.61 to 0.88).", "interval"),
        ("It was b = −0.30, 95% CI [0.10, 0.50].", "interval"),
        ("| Arm | OR (95% CI) |\n|-|-|\n| A | 3.1 (1.2, 2.0) |", "interval"),
        ("In all, 45 of 120 patients (47.5%) recovered.", "percentage"),
        ("In all, 47.5% (45/120) recovered.", "percentage"),
        ("In all, 45 (47.5%) of the 120 recovered.", "percentage"),
        ("It helped (p = 0.000).", "p_value"),
        ("It was significant (p = -0.03).", "p_value"),
        ("Its p-value was 1.30.", "p_value"),
        ("| Term | p |\n|-|-|\n| Age | 0.000 |", "p_value"),
        ("We reach XX.X% accuracy.", "placeholder"),
        ("The score is 0.XX on it.", "placeholder"),
        ("See Table ?? for more.", "placeholder"),
    ],
)
def test_a_paper_that_contradicts_itself_is_caught(text, kind):
    assert flagged(text) == [kind]


@pytest.mark.parametrize(
    "text",
    [
        "The pitch is P = 5.2 mm, and the offset P = -0.250 mm.",
        "We use dropout with p = 0.0, a norm with p = 2 and a power p = -0.5.",
        "It helped, t(28) = 1.80, p = .041, one-tailed.",
        "It helped, t(28) = 2.20, p = .108, after Bonferroni correction.",
        "It helped, t(28) = 9.20, p < 10^-5.",
        "At t = 5, p = 0.3 of the cells had died.",
        "It fell by 3.0 points (95% CI −5.0 to −1.0).",
        "It was 91.2% vs 87.4% (95% CI 1.2 to 6.4).",
        "The ratio was 1.5, p = 0.03, 95% CI 1.1 to 1.9.",
        "The risk was 1.5 at 12 months (95% CI 1.1 to 1.9).",
        "Accuracy was 91.2% (95% CI 0.90–0.92).",
        "We saw 10 of 50 patients (60% women), and 2 of 3 (66%) left.",
        "The karyotype is 46,XX, on Python 3.x, in tick-borne disease (TBD).",
    ],
)
def test_what_only_looks_wrong_is_left_alone(text):
    assert flagged(text) == []


def drawn_test(rng):
    first, second, size, digits = rng.randint(1, 9), rng.randint(5, 300), rng.uniform(0.5, 3), rng.randint(2, 3)
    r = size / (size**2 + second) ** 0.5
    return rng.choice(
        [
            (f"t({second}) = {-size:.{digits}f}", 2 * stats.t.sf(size, second)),
            (f"F({first}, {second}) = {size:.{digits}f}", stats.f.sf(size, first, second)),
            (f"χ²({first}) = {3 * size:.{digits}f}", stats.chi2.sf(3 * size, first)),
            (f"r({second}) = {r:.3f}", 2 * stats.t.sf(size, second)),
            (f"z = {size:.{digits}f}", 2 * stats.norm.sf(size)),
        ]
    )


def test_rounding_never_raises_an_alarm_and_a_wrong_p_always_does():
    rng = random.Random(0)
    for _ in range(200):
        said, p = drawn_test(rng)
        assert flagged(f"So, {said}, p {f'= {p:.3f}' if p > 0.001 else '< .001'}.") == []
        wrong = 0.15 * p if p > 0.2 else p + 0.3
        assert flagged(f"So, {said}, p = {wrong:.3f}.") == ["test"], said


def test_a_share_may_be_rounded_but_not_moved():
    rng = random.Random(1)
    for _ in range(200):
        total, digits = rng.randint(2, 5000), rng.randint(0, 2)
        count = rng.randint(0, total)
        share = 100 * count / total
        assert flagged(f"Then {count:,} of {total:,} ({share:.{digits}f}%) left.") == []
        assert flagged(f"Then {count}/{total} ({share + 2:.{digits}f}%) left.") == ["percentage"]


def test_with_no_results_agreement_is_no_support_and_the_prose_stays_unread(tmp_path):
    (tmp_path / "paper.md").write_text("It helped, t(28) = 2.20, p = .036.\n\nIt hurt, t(28) = 1.00, p = .036.")
    report = audit(tmp_path / "paper.md")
    assert [(each.line, each.verdict, each.measured) for each in report.findings] == [(3, "unsupported", "0.3259")]
    assert report.unread == 2
    assert "--results" in report.notes[0]
