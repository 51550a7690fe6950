"""Tune, fit, predict and time one cell."""

import functools
import sys
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sklearn.base import clone

from toolkit.code.reference import Code
from toolkit.code.workspace import Workspace
from toolkit.errors import one_line
from toolkit.evaluation.cell import Cell, Outcome, Split, Timing
from toolkit.evaluation.clock import Clock
from toolkit.evaluation.estimators import build, seed_global_generators
from toolkit.evaluation.folds import Fold, inner_splits, visible_labels
from toolkit.evaluation.preprocessing import apply_built_in, apply_custom, encode
from toolkit.evaluation.tuning import Candidate, as_json, best_candidate, list_candidates, score_candidates

CACHE_BYTES = 512 * 2**20
LONG_FIT_SECONDS = 20.0
"""Past this, first-call costs other than compilation are too small a share to be worth a second fit."""
MAX_WARNING_KINDS = 20


class Evaluator:
    """Evaluates cells in turn. What it keeps between them saves time and never changes an answer."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._workspace = Workspace()
        self._warm: set[tuple[str, str]] = set()
        self._prototypes: dict[str, Any] = {}
        self._split_key = ""
        self._folds: dict[tuple[str, int, int], Fold] = {}

    def load(self, codes: list[Code]) -> None:
        """Import code, and check that it is what the plan saw."""
        for code in codes:
            self._workspace.load(code)

    def evaluate(self, cell: Cell) -> Outcome:
        heard: Counter[str] = Counter()

        def hear(message: Warning | str, category: type[Warning], *where: Any) -> None:
            text = f"{category.__name__}: {' '.join(str(message).split())[:400]}"
            if text in heard or len(heard) < MAX_WARNING_KINDS:
                heard[text] += 1

        try:
            self.load(cell.recipe.codes)
            self._clock.restart()
            with warnings.catch_warnings(action="always"):
                warnings.simplefilter("ignore", DeprecationWarning)
                # scikit-learn takes one or two labels a class for a sign of regression. These are classes.
                warnings.filterwarnings("ignore", "The number of unique classes is greater than 50%")
                warnings.showwarning = hear  # type: ignore[assignment]
                outcome = self._evaluate(cell)
        except BaseException as error:
            outcome = Outcome("error", one_line(error)[:1000], traceback.format_exc())
        return replace(
            outcome, warnings=dict(heard), files_read=self._workspace.files_read(cell.recipe.codes)
        )

    def _evaluate(self, cell: Cell) -> Outcome:
        recipe, tuner, y = cell.recipe, cell.recipe.tuner, cell.dataset.y
        candidates = list_candidates(recipe.grid)
        if tuner is None:
            return self._fit_final(cell, candidates[0], tune_seconds=0.0)

        def search(fold: Fold, split: Split) -> tuple[Any, float]:
            """The merits and the time, which leaves out preprocessing: the classifiers of a split share it."""
            start = self._clock.now()
            with self._workspace.using(recipe.code) as estimator_class:
                make = functools.partial(_make, estimator_class, cell)
                merits = score_candidates(make, candidates, recipe, tuner, fold, y[split.test])
            return merits, self._clock.now() - start

        if tuner.on_test:
            merits, seconds = search(self._fold(cell, cell.split), cell.split)
            return Outcome("ok", candidate_scores=merits, timing=Timing(tune=seconds))
        splits = enumerate(inner_splits(cell.dataset, cell.split, tuner.folds, recipe.seed))
        searches = [search(self._fold(cell, split, (tuner.folds, index)), split) for index, split in splits]
        merits_by_fold, seconds = [merits for merits, _ in searches], sum(taken for _, taken in searches)
        return self._fit_final(cell, candidates[best_candidate(merits_by_fold)], seconds)

    def _fit_final(self, cell: Cell, candidate: Candidate, tune_seconds: float) -> Outcome:
        recipe, fold = cell.recipe, self._fold(cell, cell.split)
        with self._workspace.using(recipe.code) as estimator_class:
            if recipe.grid:
                make = functools.partial(_make, estimator_class, cell, candidate)
            else:
                if recipe.key not in self._prototypes:
                    self._prototypes[recipe.key] = _make(estimator_class, cell, {})
                make = functools.partial(clone, self._prototypes[recipe.key])
            n_modules, compiled = len(sys.modules), self._clock.compile_seconds
            estimator, answers, timing = _time_fit(make, fold, cell)
            # A first call pays for imports, compilation and caches, which are not the method's cost.
            use = (recipe.code.identity, repr(recipe.params))
            is_cold = use not in self._warm or len(sys.modules) > n_modules
            self._warm.add(use)
            if self._clock.compile_seconds > compiled or (
                is_cold and timing.fit + timing.predict < LONG_FIT_SECONDS
            ):
                self._clock.restart()
                del estimator
                with warnings.catch_warnings(action="ignore"):
                    estimator, answers, timing = _time_fit(make, fold, cell)
            y_pred, scores, message = fold.labels(answers), None, ""
            # Stored whether or not a metric needs them today, so that adding one refits nothing.
            try:
                scores = fold.scores(estimator, fold.test_input(estimator))
            except MemoryError:
                raise
            except Exception as error:
                message = one_line(error)
        timing = replace(timing, tune=tune_seconds)
        return Outcome("ok", message, params=as_json(candidate), y_pred=y_pred, scores=scores, timing=timing)

    def _fold(self, cell: Cell, split: Split, place: tuple[int, int] = (0, 0)) -> Fold:
        """The preprocessed rows of the cell's split, or of its inner fold at `place` (of how many, which)."""
        if cell.split_key != self._split_key:
            self._split_key, self._folds = cell.split_key, {}
        key = (cell.recipe.steps_key, *place)
        if key in self._folds:
            return self._folds[key]
        dataset, seed = cell.dataset, cell.recipe.seed
        present, y = visible_labels(dataset.y, split)
        train, test = encode(dataset.X[split.train], dataset.X[split.test], dataset.categorical)
        for step in cell.recipe.steps:
            if step.code is None:
                train, test = apply_built_in(step, train, test, seed)
            else:
                with self._workspace.using(step.code) as step_class:
                    train, test = apply_custom(step_class, step, train, y, test, seed)
        fold = Fold(train, y, test, present, len(dataset.classes))
        if fold.n_bytes + sum(kept.n_bytes for kept in self._folds.values()) <= CACHE_BYTES:
            self._folds[key] = fold
        return fold


def _make(estimator_class: type, cell: Cell, candidate: Candidate) -> Any:
    return build(estimator_class, cell.recipe.params | candidate, cell.recipe.seed)


def _time_fit(make: Callable[[], Any], fold: Fold, cell: Cell) -> tuple[Any, Any, Timing]:
    estimator = make()
    X, y, X_test = fold.inputs(estimator, cell.recipe.semi_supervised)
    seed_global_generators(cell.recipe.seed)
    cpu_start, start = time.process_time(), time.perf_counter()
    estimator.fit(X, y)
    fitted = time.perf_counter()
    answers = estimator.predict(X_test)
    end, cpu_end = time.perf_counter(), time.process_time()
    return estimator, answers, Timing(fit=fitted - start, predict=end - fitted, cpu=cpu_end - cpu_start)
