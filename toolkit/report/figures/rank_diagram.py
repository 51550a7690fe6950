"""The critical-difference diagram (Demsar 2006)."""

import math

from toolkit.report.figures.axes import Scale
from toolkit.report.figures.canvas import COLOURS, LINE, MARGIN, Canvas, text_width
from toolkit.report.rank_analysis import RankAnalysis
from toolkit.report.wording import listing

BAR_STEP = 5.0


def draw_rank_diagram(analysis: RankAnalysis, notes: list[str]) -> Canvas:
    ranking, k = analysis.ranking, len(analysis.names)
    ranks, order, groups = ranking.mean_ranks, ranking.order, ranking.groups()
    labels = [f"{name} ({rank:.2f})" for name, rank in zip(analysis.names, ranks, strict=True)]
    better, worse = order[: math.ceil(k / 2)], order[math.ceil(k / 2) :][::-1]
    left, right = (max(text_width(labels[i]) for i in side) + MARGIN + 14 for side in (better, worse))
    ticks = {float(rank): str(rank) for rank in range(1, k + 1, math.ceil(k / 16))}
    x = Scale(1, k, left, left + min(190 + 6 * k, 300), ticks)

    ruler = ranking.posthoc == "nemenyi" and ranking.can_reject
    axis = LINE * (3.2 if ruler else 1.6)
    first_label = axis + BAR_STEP * len(groups) + LINE
    bars = (
        "A bar joins classifiers between which no difference was detected"
        if groups
        else "Every neighbour differs"
    )
    explanation = [analysis.limit or f"{bars} ({analysis.method})."]
    if analysis.left_out:
        explanation.append(f"Left out: {listing(analysis.left_out, 8)}.")
    canvas = Canvas(
        x.end + right,
        first_label + LINE * len(better),
        f"Mean rank by {analysis.subject} over {ranking.n_datasets} datasets; 1 is best",
        explanation + notes,
    )

    canvas.line((x.start, axis), (x.end, axis))
    for rank, label in ticks.items():
        canvas.line((x(rank), axis), (x(rank), axis - 3))
        canvas.text(x(rank), axis - 9, label, "center")
    if ruler:
        end = x(1 + ranking.nemenyi_cd)
        canvas.line((x.start, LINE), (end, LINE), width=1.5)
        canvas.text(end + 4, LINE, f"CD = {ranking.nemenyi_cd:.2f}")
    for side, edge, outwards in ((better, x.start, -1), (worse, x.end, 1)):
        for row, i in enumerate(side):
            y = first_label + row * LINE
            canvas.line((x(ranks[i]), axis), (x(ranks[i]), y), (edge + 8 * outwards, y), width=0.6)
            canvas.text(edge + 11 * outwards, y, labels[i], "right" if outwards < 0 else "left")
    for row, group in enumerate(groups, 1):
        y = axis + row * BAR_STEP + 1
        canvas.line((x(ranks[group[0]]) - 2, y), (x(ranks[group[-1]]) + 2, y), colour=COLOURS[0], width=2.6)
    return canvas
