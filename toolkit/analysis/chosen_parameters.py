"""What tuning chose, and where it kept choosing the end of a grid."""

import json
from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal

from toolkit.analysis.model import TaskResult


@dataclass(frozen=True)
class ParameterChoice:
    """The values chosen for one parameter of one classifier on one task."""

    classifier: str
    parameter: str
    counts: tuple[tuple[Any, int], ...]
    """Each value with the number of splits that chose it, the commonest first."""
    grid: list[Any]
    edge: Literal["lowest", "highest", ""]
    """The end of the grid that most splits chose, if any."""


def parameter_choices(result: TaskResult) -> tuple[ParameterChoice, ...]:
    choices = []
    for contestant, params, ok in zip(result.task.contestants, result.params, result.ok, strict=True):
        points = [(json.loads(text), splits) for text, splits in Counter(params[ok]).items()]
        for parameter, grid in contestant.grid.items():
            # Counted as JSON, since a value may be a list or a mapping.
            texts: Counter[str] = Counter()
            for point, splits in points:
                if parameter in point:
                    texts[json.dumps(point[parameter])] += splits
            if counts := tuple((json.loads(text), splits) for text, splits in texts.most_common()):
                choices.append(ParameterChoice(contestant.name, parameter, counts, grid, _edge(counts, grid)))
    return tuple(choices)


def _edge(counts: tuple[tuple[Any, int], ...], grid: list[Any]) -> Literal["lowest", "highest", ""]:
    numbers = sorted({value for value in grid if type(value) in (int, float)})
    value, splits = counts[0]
    # In a grid of two values, either is an end. Zero is not flagged, since few parameters go below it.
    if len(numbers) < 3 or value == 0 or 2 * splits <= sum(count for _, count in counts):
        return ""
    return "lowest" if value == numbers[0] else "highest" if value == numbers[-1] else ""
