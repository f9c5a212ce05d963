import subprocess

import numpy as np
import pandas as pd
import pytest
import typst

from arc_jupyter.api.audit import audit
from arc_jupyter.errors import BadInput
from arc_jupyter.views.static import record_view

TABLE = """Table 1. Accuracy (%), mean ± SD. The best is in bold.

| Method | Wine | Adult |
|---|---|---|
| Random forest | **91.2 ± 0.8** | 85.3 ± 0.8 |
| SVM | 87.4 ± 1.6 | **86.1 ± 1.6** |
| Logistic regression | 80.0 ± 0.8 | 82.4 ± 0.8 |
"""


@pytest.fixture
def check(tmp_path, results):
    def checked(text, tables=results):
        (tmp_path / "paper.md").write_text(text)
        return audit(tmp_path / "paper.md", tables)

    return checked


def wrong(report):
    return [finding.claim for finding in report.with_verdict("unsupported")]


def test_a_true_table_is_supported_and_the_prose_counted_as_unread(check):
    report = check(f"The SVM reaches 87.4% on Wine.\n\n{TABLE}")
    assert [finding.verdict for finding in report.findings] == ["supported"] * 14
    assert report.unread == 4
    assert "--reviewer" in report.notes[0]


def test_a_wrong_cell_comes_with_its_measurement_and_query(check):
    [finding] = check(TABLE.replace("87.4", "89.4")).with_verdict("unsupported")
    assert (finding.line, finding.claim, finding.measured) == (6, "89.4", "87.40")
    assert all(name in finding.query for name in ("svm_rbf", "wine", "accuracy"))


def test_a_wrong_spread_and_a_wrong_bold_mark_are_caught(check):
    assert wrong(check(TABLE.replace("87.4 ± 1.6", "87.4 ± 0.7"))) == ["0.7"]
    assert wrong(check(TABLE.replace("**86.1", "86.1").replace("85.3 ± 0.8", "**85.3 ± 0.8**"))) == [
        "85.3 ± 0.8 deserves its bold type"
    ]


def test_a_row_of_another_methods_numbers_is_caught(check):
    assert {"91.2", "85.3"} <= set(wrong(check(TABLE.replace("80.0", "91.2").replace("82.4", "85.3"))))


def test_a_variant_that_the_results_lack_is_neither_supported_nor_refuted(check):
    report = check(TABLE + "| SVM, tuned | 88.8 | 87.0 |\n| CatBoost | 91.2 | 85.3 |\n")
    assert {finding.verdict for finding in report.findings if finding.line > 7} == {"unverifiable"}


def test_a_column_of_another_quantity_raises_no_alarm(check):
    report = check("Accuracy on Wine.\n\n| Method | Mean | Gain |\n|-|-|-|\n| RF | 91.2 | 11.2 |\n| SVM | 87.4 | 7.4 |")
    assert [finding.verdict for finding in report.findings] == ["supported", "unverifiable"] * 2


def test_chance_agreement_among_many_results_is_no_support(check):
    random = np.random.default_rng(0)
    results = pd.DataFrame(random.uniform(size=(3, 150)).round(4)).add_prefix("m").assign(model=["aa", "bb", "cc"])
    cells = [" | ".join(f"{value:.1f}" for value in random.uniform(size=20)) for _ in range(3)]
    rows = "".join(f"| {name} | {row} |\n" for name, row in zip(results["model"], cells, strict=True))
    report = check("| Model |" + " Q |" * 20 + "\n" + "|-" * 21 + "|\n" + rows, results)
    assert {finding.verdict for finding in report.findings} == {"unverifiable"}


def test_each_sheet_and_file_is_a_table(check, results, tmp_path):
    wine, adult = (results[results["dataset"] == name] for name in ("wine", "adult"))
    with pd.ExcelWriter(tmp_path / "runs.xlsx") as book:
        pd.DataFrame({"who": ["a", "b"], "age": [30, 40]}).to_excel(book, sheet_name="people", index=False)
        wine.to_excel(book, sheet_name="wine", index=False)
    adult.to_json(tmp_path / "more.jsonl", orient="records", lines=True)
    report = check(TABLE.replace("82.4", "83.4"), [tmp_path / "runs.xlsx", tmp_path / "more.jsonl"])
    assert wrong(report) == ["83.4"]
    assert not report.with_verdict("unverifiable")


def test_a_reference_is_looked_up(check):
    report = check("It has {{svm_rbf.wine.accuracy.mean}}, not {{boost.wine.accuracy.mean}}.")
    assert [finding.verdict for finding in report.findings] == ["supported", "unsupported"]


def test_word_gives_the_verdicts_of_its_source(check, results, tmp_path):
    expected = check("It helped, *t*(28) = 1.00, *p* = .036.\n\n" + TABLE.replace("87.4", "89.4"))
    subprocess.run(["pandoc", "paper.md", "-o", "paper.docx"], cwd=tmp_path, check=True)
    report = audit(tmp_path / "paper.docx", results)
    assert wrong(report) == [".036", "89.4"]
    assert [each.verdict for each in report.findings] == [each.verdict for each in expected.findings]


def test_a_pdf_is_checked_by_page(results, tmp_path):
    (tmp_path / "paper.typ").write_text(
        "It helped, t(28) = 1.00,\\ p = .036.\n#pagebreak()\nTable 1. Accuracy.\n"
        "#table(columns: 3, stroke: none, [Method], [Wine], [Adult], [Random forest], [91.2], [85.3],"
        "[SVM], [89.4], [86.1], [Logistic regression], [80.0], [82.4])"
    )
    typst.compile(tmp_path / "paper.typ", tmp_path / "paper.pdf")
    report = audit(tmp_path / "paper.pdf", results)
    assert [(each.file, each.claim) for each in report.with_verdict("unsupported")] == [
        ("page 1", ".036"),
        ("page 2", "89.4"),
    ]
    assert len(report.with_verdict("supported")) == 5


@pytest.mark.parametrize("name", ["paper.pdf", "paper.docx", "paper.doc"])
def test_a_damaged_or_unknown_file_is_refused_by_name(name, tmp_path):
    (tmp_path / name).write_text("Nothing.")
    with pytest.raises(BadInput, match=name):
        audit(tmp_path / name)


def test_the_view_marks_the_paper_and_keeps_its_text_as_text(check):
    view = record_view(check("Read <script>this</script>.\n\n" + TABLE.replace("87.4", "89.4")))
    assert "<b>89.4</b> ✗" in view
    assert "&lt;script&gt;" in view
    assert "<script>" not in view


def test_units_are_converted_and_a_wrong_one_is_caught(check):
    results = pd.DataFrame({"tool": ["zip", "tar", "rar", "arj"], "time_s": [0.0123, 2.5, 0.9, 212.0]})
    table = "| Tool | Time |\n|-|-|\n| zip | **12.3 ms** |\n| tar | 2.5 s |\n| rar | 900 µs |\n| arj | 200 s |"
    verdicts = [finding.verdict for finding in check(table, results).findings]
    assert verdicts == ["supported", "supported", "supported", "unsupported", "unverifiable"]


def test_a_bold_mark_in_latex_is_placed_on_its_own_line(results, tmp_path):
    (tmp_path / "paper.tex").write_text(
        "\\begin{table}\\caption{Accuracy on Wine; best in bold.}\\begin{tabular}{lr}\nMethod & Mean \\\\\n"
        "RF & 91.2 \\\\\nSVM & \\textbf{87.4} \\\\\n\\end{tabular}\\end{table}"
    )
    [finding] = audit(tmp_path / "paper.tex", results).with_verdict("unsupported")
    assert (finding.kind, finding.line) == ("bold", 4)


@pytest.mark.parametrize("by", ["seed", "method"])
def test_files_with_the_same_columns_are_also_read_as_one(check, by):
    means = {"svm": 0.861, "knn": 0.802, "tree": 0.733, "mlp": 0.894}
    rows = [(name, seed, mean + (name == "mlp") * seed / 50) for name, mean in means.items() for seed in (-1, 1)]
    files = [part for _, part in pd.DataFrame(rows, columns=["method", "seed", "accuracy"]).groupby(by)]
    report = check("|Method|Accuracy|\n|-|-|\n|SVM|86.1|\n|kNN|82.0|\n|Tree|73.3|\n|MLP|89.4|", files)
    assert (wrong(report), len(report.with_verdict("supported"))) == (["82.0"], 3)


@pytest.mark.parametrize(
    "table",
    [
        "|Arm|Mass|Length|\n|-|-|-|\n|Drug|2 048|4.5 a|\n|Sham|512|9.9 b|\n|Diet|760|6.5 ab|",
        "| |Drug (n = 2)|Sham (n = 2)|Diet (n = 2)|\n|-|-|-|-|\n|Mass|2048|512|760|\n|Length|4.5|9.9|6.5|",
        "|Arm|Length|\n|-|-|\n|Drug|4.5∗∗|\n||(0.1)|\n|Sham|9.9|\n||(0.2)|\n|Diet|6.5|\n||(0.3)|",
        "|Arm|Length|Mass|Length|\n|-|-|-|-|\n|Drug|4.5|2048|31|\n|Sham|9.9|512|32|\n|Diet|6.5|760|33|",
    ],
)
def test_only_the_wrong_cell_is_refuted_in_the_tables_of_other_fields(check, table):
    arms = [("drug", 2048, 4.5), ("sham", 512, 5.5), ("diet", 760, 6.5)]
    rows = [(arm, mass + error, length + error / 10) for arm, mass, length in arms for error in (-1, 1)]
    patients = pd.DataFrame(rows, columns=["arm", "mass", "length"]).rename_axis("patient_id").reset_index()
    assert wrong(check(table, patients)) == ["9.9"]
