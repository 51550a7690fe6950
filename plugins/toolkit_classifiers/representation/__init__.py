"""Classifiers that code a sample over the training rows and choose the class that rebuilds it best."""

from toolkit_classifiers.representation.active import ATPCRC, ActiveCRC, ActiveSRC
from toolkit_classifiers.representation.supervised import CRC, NFS, SRC, TPTSSR

__all__ = ["ATPCRC", "CRC", "NFS", "SRC", "TPTSSR", "ActiveCRC", "ActiveSRC"]
