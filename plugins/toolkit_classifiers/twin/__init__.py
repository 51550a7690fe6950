"""Twin and proximal support vector machines."""

from .eigen import GEPSVM, MVSVM
from .planes import LSTSVM, TWSVM
from .projections import LSPTSVM, PTSVM
from .proximal import LSSVM, PSVM

__all__ = ["GEPSVM", "LSPTSVM", "LSSVM", "LSTSVM", "MVSVM", "PSVM", "PTSVM", "TWSVM"]
