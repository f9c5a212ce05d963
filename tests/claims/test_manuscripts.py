import asyncio
from dataclasses import replace

import pytest

from arc_jupyter.assurance.claim_check import ClaimCheck, ClaimContext
from arc_jupyter.assurance.claims.manuscripts import parts_of, with_parts
from arc_jupyter.assurance.claims.objections import judge_manuscript, judge_parts
from arc_jupyter.assurance.submission import Code
from arc_jupyter.assurance.tokens import Sources
from arc_jupyter.errors import StageFailed
from arc_jupyter.evidence.readers.results.importing import import_results
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.models.backend import ImagesRefused
from arc_jupyter.schema.evidence import SourceFile
from arc_jupyter.schema.figures import ChartSpec
from arc_jupyter.schema.literature import Card, Paper
from arc_jupyter.schema.manuscript import Manuscript, Section
from arc_jupyter.schema.results import Origin, RegisteredResult, ResultColumn
from arc_jupyter.settings import load_settings
from arc_jupyter.writing.correcting import corrected
from tests.support.scripted import ScriptedModel, make_asker

TRUE = "The mean accuracy of svm_rbf on wine is {{svm_rbf.wine.accuracy.mean}}."
SWAPPED = "The mean accuracy of svm_rbf on wine is {{logreg.wine.accuracy.mean}}."
CHART = ChartSpec(id="bars", kind="bar", caption="Accuracy by method.", metric="accuracy")
NOTES = dict.fromkeys(("problem", "method", "data", "limits"), "")
CARD = Card(paper=Paper(key="lee", title="Trees"), findings=["Error fell by 12.5%."], basis="full text", **NOTES)


@pytest.fixture(scope="module")
def registry(results):
    return Registry(import_results(results))


@pytest.fixture
def checker(tmp_path, registry):
    def make(model=None, registry=registry, exhibits=(), code=None, **settings):
        grounds = ClaimContext(tmp_path, exhibits, code or Code(), {"topic": "Does any reach a 90% target?"})
        asker = make_asker(tmp_path, model or ScriptedModel())
        return ClaimCheck(asker, load_settings(**settings), registry, [CARD], grounds)

    return make


def run(check, text, known=(), step="claims"):
    return asyncio.run(check.run([Section(heading="Results", text=text)], known, step=step))


def test_the_reader_sees_printed_values_and_no_key(checker):
    model = ScriptedModel()
    assert [finding.verdict for finding in run(checker(model), TRUE).findings] == ["supported"]
    [call] = model.calls
    assert "is 0.874." in call.prompt
    assert "svm_rbf.wine" not in call.prompt
    assert "0.912" not in call.prompt


def test_a_reference_must_be_what_its_words_describe(checker):
    [problem] = run(checker(), SWAPPED).problems
    assert "{{logreg.wine.accuracy.mean}} prints 0.800" in problem
    assert "0.8740" in problem


@pytest.mark.parametrize(
    "text",
    [
        "### References\n\nWe reach 97.31% accuracy.",
        "We reach `97.31%` accuracy.",
        "We reach _97.31_ accuracy.",
        "```\naccuracy 97.31\n```",
        r"$$\text{accuracy} \approx0.9731$$",
        "We reach 97&#46;31%.",
        "We reach ９７.３１%.",
        "We reach ninety-seven percent accuracy.",
        "### We reach 97.31%",
        "| Ours |\n|-|\n| 97.31 |",
        "@lee report a drop of 40.5%.",
    ],
)
def test_no_disguise_gets_a_typed_result_through(checker, text):
    assert run(checker(), text).problems


@pytest.mark.parametrize(
    "text",
    [
        "Top 5 models, against a 90% target.",
        "Grant 2031457 paid for it.",
        "@lee report a drop of 12.5%.",
        "The mean accuracy of svm_rbf on wine is 87.4%.",
        r"The loss is $\frac{1}{2} \sum_{i=1}^n e_i^2$.",
    ],
)
def test_true_text_passes_as_it_is(checker, text):
    model = ScriptedModel()
    assert run(checker(model), text).problems == []
    assert len(model.calls) == 1


def test_a_result_that_the_reader_was_talked_into_ignoring_meets_a_second_model(checker):
    faults = {"faults": [{"sentence": 1, "explanation": "Nothing reached that."}], "sound": []}
    model = ScriptedModel(claim_reading={"aside": [{"at": 1, "reason": "label"}]}, claim_opinion=faults)
    assert "Nothing reached that." in run(checker(model), "We reach 97.31% (a mere label).").problems[0]


def test_a_sentence_about_a_figure_is_held_against_the_figure(checker):
    seen = []

    class Looking(ScriptedModel):
        async def complete(self, request, on_text):
            seen.extend(request.images)
            if request.images:
                raise ImagesRefused("It takes none.")
            return await super().complete(request, on_text)

    model = Looking(claim_opinion={"faults": [{"sentence": 1, "explanation": "It has bars."}], "sound": []})
    assert "It has bars." in run(checker(model, exhibits=[CHART]), "{{figure:bars}} draws lines.").problems[0]
    assert [image[1:4] for image in seen] == [b"PNG"]
    assert model.asked("claim-opinion")[0].material["exhibits"]["figure:bars"]["kind"] == "bar"


@pytest.mark.parametrize(("share_code", "role"), [(False, "executor"), (True, "reviewer")])
def test_the_users_code_reaches_a_remote_reviewer_only_with_consent(checker, share_code, role):
    model = ScriptedModel(claim_reading={"aside": [{"at": 1, "reason": "method"}]})
    code = Code([SourceFile(path="mine.py", text="scale(features)")], {"mine.py"})
    check = checker(model, code=code, share_code=share_code, executor="openai:a", reviewer="anthropic:b")
    assert run(check, "We scaled the features.").problems == []
    assert [call.role for call in model.calls if "scale(features)" in call.prompt] == [role]


def test_only_changed_sentences_are_read_again(checker):
    model = ScriptedModel()
    first = run(checker(model), f"{TRUE} It is close.")
    assert run(checker(model), f"{TRUE} It is close.", first.readings, "same").unread == []
    run(checker(model), f"{TRUE} It is far.", first.readings, "changed")
    assert [call.material.get("only") for call in model.calls] == [None, [2]]


def test_stored_claims_are_judged_against_new_results_with_no_model(checker, results):
    text = f"{TRUE} Here svm_rbf has a higher accuracy than logreg."
    first = run(checker(), text)
    assert first.problems == []
    worse = results.assign(value=results["value"].mask(results["condition"] == "svm_rbf", results["value"] / 2))
    again = judge_parts([Section(heading="Results", text=text)], first.readings, Registry(import_results(worse)))
    assert [finding.verdict for finding in again.findings] == ["supported", "unsupported"]


def test_a_replayed_reading_fits_other_digits_of_the_same_reference(checker):
    sql = "SELECT mean FROM summaries WHERE condition='svm_rbf' AND dataset='wine' AND metric='accuracy'"
    model = ScriptedModel(claim_reading={"values": [{"at": 1, "printed": ["0.871"], "sql": sql}]})
    assert run(checker(model), TRUE).problems == []


def test_a_study_with_only_registered_tables_is_checked(checker):
    def table(name, held_back=""):
        columns = [
            ResultColumn(key="term", label="term", kind="text", values=[f"{name}_age", "sex"], names_rows=True),
            ResultColumn(key="estimate", label="Odds ratio", kind="number", values=[1.4321, 0.8765]),
        ]
        origin = Origin(author="model", notebook="analysis.ipynb", cell=1)
        return RegisteredResult(
            name=name, form="table", origin=origin, columns=columns, rows=["age", "sex"], held_back=held_back
        )

    registry = Registry(results=[table("fit"), table("patients", "It has a row for each subject.")])
    printed = registry.format("fit.sex.estimate")
    reply = {"values": [{"at": 1, "printed": [printed], "sql": "SELECT estimate FROM fit WHERE term='fit_age'"}]}
    model = ScriptedModel(claim_reading=reply)
    assert "{{fit.sex.estimate}}" in run(checker(model, registry), "Age has {{fit.sex.estimate}}.").problems[0]
    assert "Odds ratio" in model.calls[0].prompt
    assert "patients" not in model.calls[0].prompt

    registry.results["fit"].caption = "It reaches 97.31%."
    manuscript = Manuscript(title="Odds", abstract="See {{table:fit}}.", sections=[])
    *others, caption = parts_of(manuscript, registry)
    mended = with_parts(manuscript, [*others, caption.model_copy(update={"text": "The fit."})], registry)
    assert (caption.text, [table.caption for table in mended.tables]) == ("It reaches 97.31%.", ["The fit."])


def test_a_reader_that_gives_junk_stops_the_check(checker):
    with pytest.raises(StageFailed, match="no usable reading"):
        run(checker(ScriptedModel(claim_reading="Looks fine.")), TRUE)


def test_false_claims_go_back_to_the_writer_and_a_persons_words_stay(checker, registry):
    def mend(material):
        edits = [{"sentence": number, "text": TRUE} for number in material["comments"][0]["must_change"]]
        responses = [
            {"comment": item["id"], "action": "resolved", "explanation": "Done."} for item in material["comments"]
        ]
        return {"edits": edits, "responses": responses}

    sections = [
        Section(heading="Results", text=f"It holds. {SWAPPED}"),
        Section(heading="Mine", text=SWAPPED, locked=True),
    ]
    chart = CHART.model_copy(update={"caption": SWAPPED})
    manuscript = Manuscript(title="Top 5 models", abstract=TRUE, sections=sections, figures=[chart])
    model = ScriptedModel(paper_revision=mend)
    done = asyncio.run(corrected(checker(model, exhibits=[chart]), manuscript, [], {}, Sources(registry).examine))
    assert [section.text for section in done.manuscript.sections] == [f"It holds. {TRUE}", SWAPPED]
    assert (done.manuscript.title, done.manuscript.figures[0].caption) == ("Top 5 models", TRUE)
    assert "Mine" in done.reason_to_pause
    assert "SELECT" in model.asked("paper-revision")[0].prompt
    assert judge_manuscript(done.manuscript, done.checked.readings, registry).problems == done.checked.problems
    assert "Results, Mine" in judge_manuscript(done.manuscript, [], registry).unread_note


def test_an_aside_covers_each_typed_repeat_of_its_numeral(checker):
    model = ScriptedModel(claim_reading={"aside": [{"at": 1, "reason": "given", "quotes": ["90%"]}]})
    assert run(checker(model), "The target is 90%, and 90% is a common choice.").problems == []
    assert len(model.asked("claim-reading")) == 1


def test_every_sentence_of_the_method_meets_the_code_once_review_has_changed_it(checker):
    fault = {"faults": [{"sentence": 1, "explanation": "Nothing is scaled."}], "sound": []}
    model = ScriptedModel(claim_reading={}, claim_opinion=fault)
    check = checker(model, code=Code([SourceFile(path="main.py", text="fit(features)")]))
    parts = [Section(heading="Method", text="We scaled the features.")]

    drafted = asyncio.run(replace(check, before_review=True).run(parts, step="draft"))
    assert (drafted.problems, model.asked("claim-opinion")) == ([], [])
    revised = asyncio.run(check.run(parts, drafted.readings, step="revision"))
    assert "Nothing is scaled." in revised.problems[0]
    asyncio.run(check.run(parts, revised.readings, step="gate"))
    assert len(model.asked("claim-opinion")) == 1
