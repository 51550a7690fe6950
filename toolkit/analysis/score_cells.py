"""The cells of a table of scores, wide or long, as numbers. A cell such as `95.2 ± 1.3` gives its mean."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from toolkit.data.column import parse_number, spell
from toolkit.data.table import Table
from toolkit.data.text_columns import NOT_A_NUMBER
from toolkit.errors import InputError, suggest

CLASSIFIER_WORDS = re.compile(
    r"(?i)(classifier|method|model|algorithm|algo|learner|estimator|clf)s?([ _]?(name|id))?"
)
SPLIT_WORDS = r"(fold|split|run|rep|repeat|repetition|seed|trial|iteration|iter|resample|cv)s?"
SPREAD_WORDS = r"(std|stdev|stddev|std\W*dev|sd|se|sem|var|variance)"

_DATASET_WORDS = re.compile(r"(?i)(data[ _]?set|data|task|problem|benchmark)s?([ _]?(name|id))?")
_SPLIT_COLUMN = re.compile(rf"(?i){SPLIT_WORDS}([ _]?(id|no|number|index))?")
_SPREAD_COLUMN = re.compile(rf"(?i)(.*[\W_])?{SPREAD_WORDS}([\W_].*)?")
_SCORE_COLUMN = re.compile(r"(?i)mean|score|acc|auc|error|f1")
_NUMBER = r"[-+\u2212]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?"
# Papers put a spread, an interval or a rank after the mean, and marks for significance around it.
_MARKS = r"[\s*†‡•◦●○∘°↑↓▲▼]*+"
_SCORE = re.compile(
    rf"{_MARKS}(?P<mean>{_NUMBER})\s*+(?P<percent>%)?{_MARKS}(?:(?:±|\+/?[-\u2212])\s*+{_NUMBER}\s*+(?P<late>%)?)?"
    rf"(?:{_MARKS}[(\[][-+±\u2212\u2013/\d.,;%\seE]++[)\]]){{0,2}}{_MARKS}"
)


@dataclass(frozen=True, eq=False)
class Cells:
    """A table as text, without the rows and the columns that the user dropped."""

    names: list[str]
    rows: list[list[str]]
    decimals: list[str]
    """The decimal mark of each column."""
    locate: Callable[[int], str]
    dropped: tuple[str, ...]

    def column(self, position: int) -> list[str]:
        return [row[position] for row in self.rows]

    def holds_scores(self, position: int) -> bool:
        filled = [cell for cell in self.column(position) if cell]
        return 2 * sum(map(is_score, filled)) > len(filled)


def is_score(text: str) -> bool:
    return _SCORE.fullmatch(text) is not None


def drop_options(names: Iterable[str]) -> str:
    """What to type to leave these rows or columns out."""
    return " ".join(f'--drop "{name}"' for name in names)


def read_cells(table: Table, drop: Sequence[str], joined: bool) -> Cells:
    """`drop` names columns, and rows by any of their cells that is not a score."""
    if not table.names:
        raise InputError("The first row must name the classifiers. If it does, add --header.")
    # R and pandas write row numbers in an unnamed first column.
    first = int(not table.names[0] and 0 not in table.texts and 1 in table.texts)
    columns = {position: _texts(table, position) for position in range(first, len(table.names))}
    if first and all(map(is_score, columns[1])):
        first, columns = 0, {0: _texts(table, 0), **columns}
    row_names = [
        [cell for position, cell in zip(columns, row, strict=True) if position == first or not is_score(cell)]
        for row in zip(*columns.values(), strict=True)
    ]
    known = dict.fromkeys([*map(table.name, columns), *(name for names in row_names for name in names)])
    for name in drop:
        if name not in known and not joined:
            raise InputError(f"There is no row or column '{name}' to drop. {suggest(name, known)}")
    rows = [row for row, names in enumerate(row_names) if not any(name in drop for name in names)]
    kept = [position for position in columns if table.name(position) not in drop]
    return Cells(
        [table.name(position) for position in kept],
        [[columns[position][row] for position in kept] for row in rows],
        [table.decimal if position in table.texts else "." for position in kept],
        lambda row: table.locate(rows[row]),
        tuple(name for name in drop if name in known),
    )


def _texts(table: Table, position: int) -> list[str]:
    column = table.column(position)
    return [
        "" if np.isnan(value) else spell(value if column.texts is None else column.texts[int(value)])
        for value in column.values
    ]


def read_scores(cells: Cells, columns: Sequence[int], describe: Callable[[int, int], str]) -> np.ndarray:
    """The means in these columns, all finite. `describe` says whose score is at a row and a column."""
    matches = [[_SCORE.fullmatch(row[position]) for position in columns] for row in cells.rows]
    found = [match for row in matches for match in row if match]
    all_percent = all(match["percent"] or match["late"] for match in found)
    # The reader tells the decimal mark from plain numbers only. 1,234 alone could be a thousand and more.
    with_comma = [match["mean"] for match in found if "," in match["mean"]]
    has_commas = not all(re.fullmatch(r"\D?[1-9]\d{0,2},\d{3}", mean) for mean in with_comma)

    def number(match: re.Match[str] | None, position: int) -> float | None:
        if match is None or ((match["percent"] or match["late"]) and not all_percent):
            return None
        return parse_number(
            match["mean"], "," if has_commas and "," in match["mean"] else cells.decimals[position]
        )

    scores = np.array([list(map(number, row, columns)) for row in matches], dtype=float)
    if len(bad := np.argwhere(~np.isfinite(scores))):
        problems = []
        for row, index in bad[:5].tolist():
            cell = cells.rows[row][columns[index]]
            problem = "has no score" if cell in ("", *NOT_A_NUMBER) else f"has {cell[:40]!r}"
            problems.append(f"{describe(row, columns[index])} ({cells.locate(row)}) {problem}")
        if len(bad) > 5:
            problems.append(f"and so on for {len(bad) - 5:,} more")
        raise InputError(
            f"Every score must be a number, such as 95.2 or 95.2 ± 1.3, and all written alike, but "
            f"{', '.join(problems)}. Correct the table, or leave out a dataset or a classifier with --drop NAME."
        )
    return scores


def find_long_columns(cells: Cells) -> tuple[int, int] | None:
    """The columns of datasets and of classifiers, if the table has a row for each pair of them."""
    words = [at for at in range(len(cells.names)) if not cells.holds_scores(at) and any(cells.column(at))]
    classifier = next((at for at in words if CLASSIFIER_WORDS.fullmatch(cells.names[at])), None)
    dataset = next((at for at, name in enumerate(cells.names) if _DATASET_WORDS.fullmatch(name)), None)
    if classifier is not None and dataset is not None:
        return dataset, classifier
    repeating = [at for at in words if 1 < len(set(cells.column(at))) < len(cells.rows)]
    repeating = [at for at in repeating if not _SPLIT_COLUMN.fullmatch(cells.names[at])]
    if len(repeating) != 2:
        return None
    if dataset in repeating:
        return dataset, next(at for at in repeating if at != dataset)
    if classifier in repeating:
        return next(at for at in repeating if at != classifier), classifier
    first, second = (cells.names[at] for at in repeating)
    raise InputError(
        f"It seems to have a row for each score, but which of '{first}' and '{second}' holds the classifiers? "
        "Rename them to 'classifier' and 'dataset'."
    )


def read_long(
    cells: Cells, dataset: int, classifier: int
) -> tuple[list[str], list[str], np.ndarray, list[str]]:
    """The datasets, the classifiers, their mean scores and any notes, from a table with a row for each score."""
    splits = [at for at, name in enumerate(cells.names) if _SPLIT_COLUMN.fullmatch(name)]
    rest = [at for at in range(len(cells.names)) if at not in (dataset, classifier, *splits)]
    numeric = [at for at in rest if cells.holds_scores(at)]
    scored = [at for at in numeric if not _SPREAD_COLUMN.fullmatch(cells.names[at])]
    if len(scored) != 1:
        scored.sort(key=lambda at: not _SCORE_COLUMN.search(cells.names[at]))
        drops = drop_options(cells.names[at] for at in scored[1:])
        advice = f" To rank by '{cells.names[scored[0]]}', add {drops}." if scored else ""
        raise InputError(
            f"A table with a row for each score needs one column of scores, not {len(scored)}.{advice}"
        )
    datasets, classifiers = cells.column(dataset), cells.column(classifier)
    values = read_scores(cells, scored, lambda row, _: f"{classifiers[row]} on {datasets[row]}")[:, 0]

    rows: dict[tuple[str, str], dict[tuple[str, ...], int]] = defaultdict(dict)
    for row, pair in enumerate(zip(datasets, classifiers, strict=True)):
        if not all(pair):
            raise InputError(
                f"The score in {cells.locate(row)} lacks its dataset or its classifier. Name both."
            )
        earlier = rows[pair].setdefault(tuple(cells.rows[row][at] for at in splits), row)
        if earlier != row:
            raise _two_scores(cells, earlier, row, pair, [at for at in rest if at not in numeric])
    datasets, classifiers = list(dict.fromkeys(datasets)), list(dict.fromkeys(classifiers))
    for name in datasets:
        most = max(len(rows.get((name, each), ())) for each in classifiers)
        for each in classifiers:
            if (count := len(rows.get((name, each), ()))) < most:
                lack = f"only {count} of {most} scores" if count else "no score"
                raise InputError(
                    f"{each} has {lack} on {name}. Complete the table, or leave one out with --drop NAME."
                )
    means = np.array(
        [[_mean(values[list(rows[name, each].values())]) for each in classifiers] for name in datasets]
    )
    over = " and ".join(f"'{cells.names[at]}'" for at in splits)
    return datasets, classifiers, means, [f"Each score is the mean over {over}."] if splits else []


def _mean(values: np.ndarray) -> float:
    # Sorted, so that the same scores in another order tie exactly.
    return float(np.sort(values).mean())


def _two_scores(cells: Cells, first: int, second: int, pair: tuple[str, str], words: list[int]) -> InputError:
    advice = "Keep one, or add a column named 'fold' if they are to be averaged."
    for at in words:
        if (kept := cells.rows[first][at]) != cells.rows[second][at]:
            others = [value for value in dict.fromkeys(cells.column(at)) if value != kept]
            drops = drop_options(others[:10])
            advice = f"They differ in '{cells.names[at]}'. To keep '{kept}', add {drops}."
    return InputError(
        f"{pair[1]} has scores on {pair[0]} in {cells.locate(first)} and {cells.locate(second)}. {advice}"
    )
