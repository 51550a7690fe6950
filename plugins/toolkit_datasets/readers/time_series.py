"""The .ts files of aeon and sktime. A sample is its series, channel after channel.

aeon's own reader is not used, since installing aeon 1.6 forces older versions of NumPy, numba and pandas.
"""

import numpy as np

from toolkit import InputError, Table, refuse_dense
from toolkit_datasets.readers.content import lines_of


def parse_time_series(data: bytes) -> Table:
    stripped = enumerate(map(str.strip, lines_of(data)), start=1)
    lines = ((number, line) for number, line in stripped if line and not line.startswith(("#", "%")))
    header = set()
    for _, line in lines:
        header.add(" ".join(line.lower().split()[:2]))
        if "@data" in header:
            break
    if "@classlabel true" not in header or "@timestamps true" in header:
        raise InputError("A .ts file is read only if it has `@classLabel true`, and no time stamps.")
    rows, labels = [], []
    numbers: list[int] = []
    for number, line in lines:
        *channels, label = line.split(":")
        try:
            series = [np.array(channel.replace("?", "nan").split(","), np.float64) for channel in channels]
            rows.append(np.concatenate(series))
        except ValueError:
            raise InputError(f"Line {number} is not `value,value,...:label`: {line[:60]!r}.") from None
        lengths = [len(channel) for channel in series]
        if not numbers:
            first_lengths = lengths
        elif lengths != first_lengths:
            raise InputError(
                f"The series in line {number} differs in length from that in line {numbers[0]}. Pad or cut "
                "the series to one length."
            )
        labels.append(label)
        numbers.append(number)
        refuse_dense(len(rows), len(rows[0]), "The series")
    if not rows:
        raise InputError("It has no series below a @data line.")
    return Table(np.array(rows), labels, locate=lambda row: f"line {numbers[row]}")
