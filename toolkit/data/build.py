"""Apply the column options to a `Table`. Every source comes this way, so equal tables give equal datasets."""

import numpy as np

from toolkit.data.codes import read_codes
from toolkit.data.column import Column, parse_number, spell
from toolkit.data.dataset import Dataset
from toolkit.data.features import build_features
from toolkit.data.labels import choose_classes, doubts_about_classes, find_label, refuse_continuous
from toolkit.data.roles import Roles, as_typed, assign_roles
from toolkit.data.source import DataSource
from toolkit.data.table import Table
from toolkit.errors import InputError


def build_dataset(table: Table, source: DataSource, is_test: np.ndarray | None = None) -> Dataset:
    roles = assign_roles(table, source)
    name = target_name(table, roles)
    labels, notes = _read_labels(table, roles, source)
    kept = np.flatnonzero(~np.isnan(labels.values))
    if len(kept) < len(labels.values):
        table, labels = table.take(kept), labels.take(kept)
        is_test = None if is_test is None else is_test[kept]
    codes, classes = labels.factorize()
    y = codes.astype(np.int64)
    if len(classes) < 2:
        raise InputError(
            f"A comparison needs two classes or more, but '{name}' has "
            f"{f'only the class {classes[0]!r}' if classes else 'none'}.",
            ("target",) if source.classes is None else ("classes",),
        )
    if roles.target not in roles.categorical and roles.target not in table.nominal:
        refuse_continuous(
            classes, len(y), name, None if roles.target is None else as_typed(table, roles.target)
        )
    groups, group_notes = (None, []) if roles.groups is None else _read_groups(table, roles.groups, source)
    features = build_features(table, roles, source)  # last, since it may overwrite the table's cells
    notes += doubts_about_classes(classes, y, name)
    if is_test is not None:
        notes += _check_test_rows(y, classes, is_test)
    return Dataset(
        X=features.X,
        y=y,
        classes=classes,
        feature_names=tuple(map(table.name, roles.features.tolist())),
        categorical=features.categorical,
        groups=groups,
        is_test=is_test,
        positive=None if source.positive is None else find_label(source.positive, classes, ("positive",)),
        notes=(*table.notes, *notes, *group_notes, *features.notes),
    )


def target_name(table: Table, roles: Roles) -> str:
    return table.y_name if roles.target is None else table.name(roles.target)


def _read_labels(table: Table, roles: Roles, source: DataSource) -> tuple[Column, list[str]]:
    """The labels, missing in the rows to leave out, and notes that say so."""
    column = table.y if roles.target is None else table.column(roles.target)
    labels, notes = read_codes(column, table, _missing_words(source), target_name(table, roles))
    unlabeled = np.flatnonzero(~np.isfinite(labels.values))
    if len(unlabeled):
        count = f"{len(unlabeled):,} of {len(labels.values):,} rows"
        if not source.drop_unlabeled:
            raise InputError(
                f"There is no label in '{target_name(table, roles)}' for {count}, first in "
                f"{table.locate(int(unlabeled[0]))}. Add `drop_unlabeled: true` to leave them out."
            )
        notes.append(f"Left out {count}, which have no label.")
        labels = Column(np.where(np.isfinite(labels.values), labels.values, np.nan), labels.texts)
    if source.classes is not None:
        chosen = choose_classes(labels, source)
        left_out = np.isnan(chosen.values) & ~np.isnan(labels.values)
        if left_out.any():
            others = labels.take(left_out).factorize()[1]
            notes.append(
                f"Left out {left_out.sum():,} rows whose labels are not in `classes`: "
                f"{', '.join(others[:10])}{', ...' if len(others) > 10 else ''}."
            )
        labels = chosen
    return labels, notes


def _read_groups(table: Table, position: int, source: DataSource) -> tuple[np.ndarray, list[str]]:
    groups, notes = read_codes(table.column(position), table, _missing_words(source), table.name(position))
    codes, _ = groups.factorize()
    if len(gaps := np.flatnonzero(np.isnan(codes))):
        raise InputError(
            f"Every row needs a group, but '{table.name(position)}' is missing in {len(gaps):,}, "
            f"first in {table.locate(int(gaps[0]))}.",
            ("groups",),
        )
    return codes.astype(np.int64), notes


def _missing_words(source: DataSource) -> list[str]:
    """Numbers in `missing` are for features: with `missing: [0]`, class 0 is still a class."""
    return [text for text in map(spell, source.missing) if parse_number(text) is None]


def _check_test_rows(y: np.ndarray, classes: tuple[str, ...], is_test: np.ndarray) -> list[str]:
    if is_test.all() or not is_test.any():
        raise InputError(f"No {'training' if is_test.all() else 'test'} row is left.", ("test_path",))
    unseen = np.setdiff1d(y[is_test], y[~is_test])
    listed = ", ".join(f"'{classes[position]}'" for position in unseen[:10])
    if len(unseen) == len(np.unique(y[is_test])):
        raise InputError(
            f"No label of the test file ({listed}) occurs in the training file. If they are spelt "
            "differently, merge them with `classes: {NAME: [LABEL, LABEL], ...}`.",
            ("test_path",),
        )
    return [f"Some classes occur only in the test file: {listed}."] if len(unseen) else []
