from toolkit import ClassifierSpec

SPECS: list[ClassifierSpec] = []
