"""Graph-based classifiers that also learn from rows labelled -1.

The formulas share these symbols. X holds the n training rows, and Xl the l labelled ones. L is the Laplacian of the
neighbour graph, and K the kernel matrix. J is diagonal, with 1 on the labelled rows, and Y holds their targets.
T is the change of variables that `components` explains. A prime marks a transpose.
"""

from toolkit_classifiers.semi_supervised.fme import FME
from toolkit_classifiers.semi_supervised.kfme import KFME
from toolkit_classifiers.semi_supervised.laprls import LapRLS
from toolkit_classifiers.semi_supervised.sda import SDA, SPDA
from toolkit_classifiers.semi_supervised.sde import ESDE, SDE
from toolkit_classifiers.semi_supervised.tca import TCA

__all__ = ["ESDE", "FME", "KFME", "SDA", "SDE", "SPDA", "TCA", "LapRLS"]
