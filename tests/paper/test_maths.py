import pytest
from hypothesis import given
from hypothesis import strategies as st

from arc_jupyter.paper import symbols
from arc_jupyter.paper.maths import BadFormula, to_typst
from arc_jupyter.paper.pdf import pdf_text
from arc_jupyter.paper.problems import markup_problems
from arc_jupyter.paper.typeset import compile_typst, mathml
from tests.paper.samples import needs_tex, run_tex

FORMULAS = r"""
\frac{1}{n}\sum_{i=1}^{n} (y_i - \hat{y}_i)^2 + \frac{{a}}{b} + \tfrac12 + a/b
\lVert x \rVert_2^2 + \left\| \frac{a}{b} \right\|_\infty + |x| + \|w\|_1 + \lvert -x \rvert
\hat{\theta} = \operatorname*{arg\,min}_{\theta \in \Theta} \mathbb{E}_{x \sim p}[\mathcal{L}(x; \theta)]
f(x) = \begin{cases} 1 & \text{if } x > 0, \\[2pt] 0 & \text{if $x \le 0$ or else} \end{cases}
\begin{aligned} a &= [0, 1) \\ &\leq \mathbf{x}^\top \boldsymbol{\Sigma}^{-1} \bm{\mu} \\ \end{aligned}
\begin{pmatrix} a & b \\ c & d \end{pmatrix} \begin{bmatrix} 1, 2 \\ 3; 4 \end{bmatrix}
\left\{ \begin{array}{ll} x & y \\ z \end{array} \right. \left\{ x \middle| \frac{x}{2} \not\equiv 1 \right\}
\int_0^\infty e^{-x^2}\,\mathrm{d}x = \frac{\sqrt{\pi}}{2} \ne \sqrt[3]{x}, \quad f'(x), g''_k, h'^2
\Pr(A \mid B) \propto \binom{n}{k} p^k (1-p)^{n-k}, \; 1{,}000 \times 10^{-3}, \; 0.05, \; 95\%
\lim_{n \to \infty} \max\limits_i \log_2 x_i \approx \exp\bigl(-\bar{x}\bigr) \Big[ \tilde{O}(n \log n) \Big]
\underbrace{a + b}_{\text{bias}} \overset{\text{iid}}{\sim} \overline{XY} \xrightarrow{d} \mathcal{N}(0, \sigma^2)
\sum_{\substack{i < j \\ i \in S}} \langle u, v \rangle \lfloor n/2 \rfloor \bmod 3 \pmod{p}
D_{\mathrm{KL}}(p \,\|\, q) + \operatorname{Var}(X) + \text{RMSE}_{\text{test}} + \mathbf{1}\{y = \hat y\}
\frac{\partial^2 u}{\partial t^2} = \nabla \cdot \vec{v}, {}^{14}\mathrm{C}, f\colon X \to Y, \ x := 90^\circ
""".strip().splitlines()

EVERY_COMMAND = [
    " ".join(f"a {name} b" for name in (*symbols.SYMBOLS, *symbols.DELIMITERS)),
    " ".join(f"a {name} b" for name in (*symbols.OPERATORS, *symbols.STYLES)),
    " ".join(name + "{A}" * form.count("{") for name, form in (symbols.FUNCTIONS | symbols.TEXTS).items()),
    " ".join(f"{name}(" for name in symbols.SIZES),
    " ".join(rf"\begin{{{name}}}{{c}} a \\ b \end{{{name}}}" for name in symbols.ENVIRONMENTS),
]


def problems(latex):
    return markup_problems(f"$${latex}$$", registry=None, citable=[], exhibits=[])


@pytest.mark.parametrize("latex", FORMULAS + EVERY_COMMAND, ids=lambda latex: latex[:20])
def test_ordinary_formulas_and_every_allowed_command_can_be_set(latex):
    assert problems(latex) == []
    assert mathml(to_typst(latex), display=True).startswith("<math")


@needs_tex
def test_what_is_accepted_compiles_in_tex_too(tmp_path):
    body = "\n".join(f"\\[{latex}\\]" for latex in FORMULAS + EVERY_COMMAND)
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{mathtools,amssymb,bm}}\begin{{document}}{body}\end{{document}}"
    )
    assert "bias" in pdf_text(run_tex(tmp_path))


def test_an_argument_without_braces_is_one_character_as_in_tex():
    assert "<mn>2</mn></msup><mn>3</mn>" in mathml(to_typst("x^23"), display=False)
    assert to_typst(r"\frac12") == to_typst(r"\frac{{1}}{2}")


@pytest.mark.parametrize(
    ("latex", "reason"),
    [
        (r"\input{notes}", r"\input is not among"),
        (r"\text{\input{notes}}", r"\input cannot stand in text"),
        (r'#read("notes")', "must be written as"),
        (r"^^5cinput", "argument is missing"),
        (r"x^a^b", "double superscript"),
        (r"\frac{a}{b", "} is missing"),
        (r"\left( x", r"\right is missing"),
        (r"a &= b", "inside aligned"),
        (r"\begin{equation} a \end{equation}", "not one of aligned"),
        (r"\text{max_iter}", "escape it"),
        ("{" * 500 + "}" * 500, "nested"),
    ],
    ids=lambda text: text[:20],
)
def test_a_faulty_formula_is_a_problem_that_says_what_to_repair(latex, reason):
    [problem] = problems(latex)
    assert reason in problem


PIECES = [
    *"ax1 .,;:\"()[]{}^_|/*@<>-!?`'",
    r"\#",
    r"\$",
    r"\frac",
    r"\text{",
    r"\hat",
    r"\!",
    r"\sum",
    r"\left(",
    r"\right.",
]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_a_formula_is_either_refused_or_compiles(latex):
    try:
        source = to_typst(latex)
    except BadFormula:
        return
    assert "end" in pdf_text(compile_typst(f"${source}$ end", {}))
