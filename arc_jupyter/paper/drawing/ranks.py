"""The critical-difference diagram: mean ranks on a line, and bars that join conditions that cannot be told apart."""

from matplotlib.figure import Figure

from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.paper.drawing.style import INK, SMALL, fitted, height_of, look
from arc_jupyter.paper.tabular.sources import BadExhibit
from arc_jupyter.paper.venues import PAGE_WIDTH

_MARGIN = 0.27
"""The share of the width that each side's names have."""
_WIDEST_NAME = 108


def draw_ranks(figure: Figure, trials: Trials, metric: str) -> None:
    """One unit of the vertical axis is one row of names."""
    if (across := trials.across_datasets(metric)) is None:
        raise BadExhibit("it needs two conditions on at least five datasets.", "Remove it.")
    ranks, count = across.mean_ranks, len(across.mean_ranks)
    texts = {name: fitted(f"{trials.label(name)} ({rank:.2f})", _WIDEST_NAME) for name, rank in ranks.items()}
    on_left, first_row = (count + 1) // 2, 0.9 + 0.45 * len(across.cliques)
    depth = first_row + on_left - 0.4
    inches = depth * max(17, *(height_of(text) + 2 for text in texts.values())) / 72
    figure.set_size_inches(PAGE_WIDTH, inches + 0.5)
    axes = figure.add_axes((_MARGIN, 0, 1 - 2 * _MARGIN, inches / (inches + 0.5)))
    axes.set(xlim=(1, count), ylim=(depth, 0), yticks=[], xticks=range(1, count + 1, 1 + count // 16))
    axes.set_xlabel(f"Mean rank, where 1 is the {'highest' if trials.metric(metric).direction == 'none' else 'best'}")
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.spines[:].set_visible(False)
    axes.spines["top"].set_visible(True)
    overhang = 0.04 * (count - 1)
    for place, (name, rank) in enumerate(ranks.items()):
        if place < on_left:
            row, end, gap, side = first_row + place, 1 - overhang, -3, "right"
        else:
            row, end, gap, side = first_row + count - 1 - place, count + overhang, 3, "left"
        axes.plot([rank, rank, end], [0, row, row], color=INK, linewidth=0.7, clip_on=False)
        name_at_end = axes.annotate(texts[name], (end, row), (gap, 0), textcoords="offset points")
        name_at_end.set(ha=side, va="center", size=SMALL, annotation_clip=False)
    for place, clique in enumerate(across.cliques):
        ends = [ranks[clique[0]] - overhang / 3, ranks[clique[-1]] + overhang / 3]
        axes.plot(ends, [0.55 + 0.45 * place] * 2, color=look(0).colour, linewidth=3, clip_on=False)
