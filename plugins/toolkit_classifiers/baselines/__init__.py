"""scikit-learn's nearest neighbour and support vector classifiers, with grids that share their work."""

from toolkit_classifiers.baselines.nn import NN
from toolkit_classifiers.baselines.svm import SVM

__all__ = ["NN", "SVM"]
