"""The ways of coding a sample over the atoms. Each gives the class residuals r_c = |q - a_c X_c|^2."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from toolkit_classifiers.lasso import lasso_codes
from toolkit_classifiers.representation.dictionary import Dictionary
from toolkit_classifiers.representation.second_phase import nearest_atoms, second_phase_residuals

# Stands in for |a_c|^2 = 0 in CRC's regularized rule, so that the class loses with a finite score.
NO_ENERGY = 1e-100


class Labelings:
    """One or more assignments of the atoms to classes: `codes` is (labelings, atoms)."""

    def __init__(self, codes: np.ndarray, n_classes: int) -> None:
        self.codes = np.array(codes, dtype=np.intp, ndmin=2)
        self.n_classes = n_classes
        self.members = [
            np.split(np.argsort(row, kind="stable"), np.bincount(row, minlength=n_classes).cumsum()[:-1])
            for row in self.codes
        ]


@dataclass(frozen=True)
class Coder:
    """The settings of one coder. Equal settings give equal residuals, so a grid computes them once."""

    alpha: float

    @classmethod
    def residuals(
        cls, coders: Sequence[Self], dictionary: Dictionary, labelings: Labelings, samples: np.ndarray
    ) -> np.ndarray:
        """An array of (coders, labelings, samples, classes)."""
        return np.array([coder._residuals(dictionary, labelings, samples) for coder in coders])

    def _residuals(self, dictionary: Dictionary, labelings: Labelings, samples: np.ndarray) -> np.ndarray:
        raise NotImplementedError


@dataclass(frozen=True)
class Collaborative(Coder):
    """a = (XX' + alpha I)^-1 X q. The regularized rule divides r_c by |a_c|^2."""

    regularized: bool = False

    def _residuals(self, dictionary: Dictionary, labelings: Labelings, samples: np.ndarray) -> np.ndarray:
        codes = dictionary.ridge_codes(samples, self.alpha)
        residuals = class_residuals(codes, dictionary.atoms, labelings, samples)
        if self.regularized:
            energies = [[np.square(codes[:, own]).sum(axis=1) for own in row] for row in labelings.members]
            residuals /= np.maximum(np.swapaxes(energies, 1, 2), NO_ENERGY)
        return residuals


@dataclass(frozen=True)
class Sparse(Coder):
    """a = argmin 1/2 |q - aX|^2 + alpha |a|_1."""

    def _residuals(self, dictionary: Dictionary, labelings: Labelings, samples: np.ndarray) -> np.ndarray:
        codes = lasso_codes(dictionary.atoms, dictionary.gram, samples @ dictionary.atoms.T, self.alpha)
        return class_residuals(codes, dictionary.atoms, labelings, samples)


@dataclass(frozen=True)
class Subspace(Coder):
    """a_c = (X_c X_c' + alpha I)^-1 X_c q, for each class alone."""

    def _residuals(self, dictionary: Dictionary, labelings: Labelings, samples: np.ndarray) -> np.ndarray:
        (classes,) = labelings.members
        codes = np.empty((len(samples), len(dictionary.atoms)))
        for own in classes:
            codes[:, own] = dictionary.ridge_codes(samples, self.alpha, own)
        return class_residuals(codes, dictionary.atoms, labelings, samples)


@dataclass(frozen=True)
class TwoPhase(Coder):
    """Keep the `n_atoms` atoms S with the smallest |q - a_i x_i|^2, then b = (SS' + gamma I)^-1 S q."""

    gamma: float
    n_atoms: int

    @classmethod
    def residuals(
        cls, coders: Sequence[Self], dictionary: Dictionary, labelings: Labelings, samples: np.ndarray
    ) -> np.ndarray:
        atoms, found = dictionary.atoms, {}
        sizes: dict[float, dict[float, list[int]]] = defaultdict(lambda: defaultdict(list))
        for coder in sorted(coders, key=lambda coder: coder.n_atoms):
            if coder.n_atoms == len(atoms):
                found[coder] = Collaborative(coder.gamma)._residuals(dictionary, labelings, samples)
            else:
                sizes[coder.alpha][coder.gamma].append(coder.n_atoms)
        products = samples @ atoms.T
        for alpha, by_gamma in sizes.items():
            # The selections for every size are prefixes of one order.
            deepest = max(counts[-1] for counts in by_gamma.values())
            order = nearest_atoms(
                dictionary.ridge_codes(samples, alpha), products, dictionary.squares, deepest
            )
            for gamma, counts in by_gamma.items():
                by_size = second_phase_residuals(
                    dictionary, labelings.codes, labelings.n_classes, samples, products, order, counts, gamma
                )
                found.update({cls(alpha, gamma, count): r for count, r in zip(counts, by_size, strict=True)})
        return np.array([found[coder] for coder in coders])


def class_residuals(
    codes: np.ndarray, atoms: np.ndarray, labelings: Labelings, samples: np.ndarray
) -> np.ndarray:
    """|q - a_c X_c|^2, as an array of (labelings, samples, classes)."""
    residuals = np.empty((len(labelings.members), len(samples), labelings.n_classes))
    for labeling, classes in enumerate(labelings.members):
        for label, own in enumerate(classes):
            errors = codes[:, own] @ atoms[own]
            errors -= samples
            residuals[labeling, :, label] = np.vecdot(errors, errors)
    return residuals
