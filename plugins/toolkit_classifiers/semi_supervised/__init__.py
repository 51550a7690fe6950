"""Graph-based classifiers that also learn from rows labelled -1."""

from .fme import FME
from .kfme import KFME
from .laprls import LapRLS
from .sda import SDA, SPDA
from .sde import ESDE, SDE
from .tca import TCA

__all__ = ["ESDE", "FME", "KFME", "SDA", "SDE", "SPDA", "TCA", "LapRLS"]
