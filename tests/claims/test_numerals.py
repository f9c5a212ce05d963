import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arc_jupyter.evidence.numerals import numerals


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("87.4% ± 0.8", [87.4, 0.8]),
        ("CI 0.90–0.92, or 0.90-0.92, or [-0.3, −0.1]", [0.9, 0.92, 0.9, 0.92, -0.3, -0.1]),
        ("F1 on CIFAR-10 with x_2, H1 and R^2", []),
        ("1,200 rows, p = .03, seeds 1,2", [1200, 0.03, 1, 2]),
        ("3e-4, 2.5 × 10^-3, 10⁻², 4x faster", [3e-4, 2.5e-3, 0.01, 4]),
        ("ninety-three point five percent of ٩٣", [93.5, 93]),
        ("accuracy-0.93 and someone", [0.93]),
    ],
)
def test_numbers_are_read_as_people_print_them(text, values):
    assert [numeral.value for numeral in numerals(text)] == values


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.floats(-1e6, 1e6), st.integers(0, 5))
def test_a_value_agrees_with_its_rounding_and_not_with_the_next_but_one(value, decimals):
    [numeral] = numerals(f"is {value:,.{decimals}f}.")
    assert numeral.agrees(value)
    assert not numeral.agrees(value + 1.1 * 10**-decimals)


def test_bounds_and_about_widen_what_agrees():
    [bound], [plain] = numerals("p < 0.001"), numerals("40")
    assert (bound.agrees(1e-9), bound.agrees(0.0012)) == (True, False)
    assert (plain.agrees(41.5), plain.agrees(41.5, "~"), plain.agrees(45, "~")) == (False, True, False)
