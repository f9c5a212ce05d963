"""From a cell's `register` to the paper: what is held back stays out of the briefing and cannot be referred to."""

import matplotlib.pyplot as plt
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

from arc_jupyter.analysis.results import read_cell
from arc_jupyter.assurance.tokens import Sources
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.privacy.consent import DataConsent
from arc_jupyter.sandbox.harness.registering import register
from arc_jupyter.schema.results import Origin
from arc_jupyter.skills.results_listing import briefing
from tests.privacy.test_data_consent import AGGREGATES, DATA, ROWS
from tests.support.canaries import leaks


@pytest.fixture(scope="module")
def registry():
    InteractiveShell.instance()
    figure, axes = plt.subplots()
    axes.scatter(DATA.pressure, DATA.marker)
    with capture_output() as captured:
        for number, table in enumerate(ROWS.values()):
            register(f"rows{number}", table)
        for number, table in enumerate(AGGREGATES.values()):
            register(f"aggregate{number}", table)
        register("points", figure)
        axes.annotate(DATA.full_name[0], (120, 4))
        register("named_point", figure)
    InteractiveShell.clear_instance()
    plt.close(figure)
    outputs = [{"data": output.data} for output in captured.outputs]
    origin = Origin(author="model", notebook="analysis.ipynb", cell=1)
    return Registry(None, read_cell(outputs, origin, consent=DataConsent([DATA])))


def test_exactly_the_rows_and_the_named_point_are_held_back(registry):
    assert registry.held_back.keys() == {"named_point", *(f"rows{number}" for number in range(len(ROWS)))}
    assert leaks({"briefing": briefing(registry)}) == []


@pytest.mark.parametrize("reference", ["{{table:rows0}}", "{{rows0.3.marker}}", "{{figure:named_point}}"])
def test_what_is_held_back_cannot_be_printed_for_a_reviewer_to_read(registry, reference):
    [problem] = Sources(registry).problems(f"See {reference}.")

    assert "held back" in problem
    assert Sources(registry).problems("See {{table:aggregate0}} and {{figure:points}}.") == []
